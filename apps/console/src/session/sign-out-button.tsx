import { ActionIcon } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { askBeforeLeaving } from '../form/open-drafts';
import { signOut } from './cookie-session';

function reportFailure({ message }: Error): void {
  notifications.show({ title: 'You are still signed in', message, color: 'red' });
}

export function SignOutButton(): ReactNode {
  return (
    <ActionIcon
      variant="default"
      size="lg"
      aria-label="Sign out"
      title="Sign out"
      onClick={() => askBeforeLeaving(() => void signOut().catch(reportFailure))}
    >
      <LogOut size={16} />
    </ActionIcon>
  );
}
