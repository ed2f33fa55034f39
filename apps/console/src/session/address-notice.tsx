import type { ReactNode } from 'react';
import { PATH_PREFIX } from '../api/path-prefix';
import { Notice } from '../ui/notice';
import { Mono } from '../ui/revealed';
import { useSignInStatus } from './cookie-session';

/** For pages whose work depends on Toolgate knowing its own address. Behind a proxy, it has to be told. */
export function AddressNotice(): ReactNode {
  const assumed = useSignInStatus().data?.redirect_uri.replace('/auth/v1/callback', '');
  const actual = location.origin + PATH_PREFIX;
  if (!assumed || new URL(assumed).href === new URL(actual).href) return null;
  return (
    <Notice tone="wait">
      You reached Toolgate at <Mono text={actual} />, and it takes its address to be <Mono text={assumed} />. Links in
      messages and single sign-on need the right one in <Mono text="TOOLGATE_POLICY_PUBLIC_URL" />.
    </Notice>
  );
}
