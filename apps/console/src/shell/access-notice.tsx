import { Box, CloseButton } from '@mantine/core';
import type { RoleGrant } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { describeGrant } from '../resources/role-tags';
import { useSession } from '../session/session';
import { Notice } from '../ui/notice';

const list = new Intl.ListFormat('en');

const onlyIn = (some: RoleGrant[], others: RoleGrant[]): string[] =>
  some.map(describeGrant).filter((role) => !others.map(describeGrant).includes(role));

/** Says why the menu has changed: the member's roles have since the page was opened, or the tenant is deleted. */
export function AccessNotice(): ReactNode {
  const { member, tenant, deleted } = useSession();
  const [known, setKnown] = useState(member.grants);
  const [gained, lost] = [onlyIn(member.grants, known), onlyIn(known, member.grants)];
  const close = <CloseButton aria-label="Close the notice" onClick={() => setKnown(member.grants)} />;
  return (
    <>
      {gained.length + lost.length > 0 && (
        <Box className="page" mb="md">
          <Notice tone="wait" action={close}>
            Your roles have changed. {gained.length > 0 && `You are now ${list.format(gained)}. `}
            {lost.length > 0 && `You are no longer ${list.format(lost)}.`}
          </Notice>
        </Box>
      )}
      {deleted && (
        <Box className="page" mb="md">
          <Notice tone="info">The tenant {tenant} has been deleted. Only its log is left.</Notice>
        </Box>
      )}
    </>
  );
}
