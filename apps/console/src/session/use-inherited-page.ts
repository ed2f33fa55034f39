import { useEffect } from 'react';
import { useLocation } from 'react-router';
import { useSession } from './session';

const NAME = 'toolgate.page';

/** Whether the tab is on this page only because another member was on it before they signed out. */
export function useInheritedPage(): boolean {
  const { id } = useSession().member;
  const { pathname } = useLocation();
  const [lastMember, lastPath] = JSON.parse(sessionStorage.getItem(NAME) ?? '[]') as string[];
  useEffect(() => sessionStorage.setItem(NAME, JSON.stringify([id, pathname])), [id, pathname]);
  return lastPath === pathname && lastMember !== id;
}
