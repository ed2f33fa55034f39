import { NativeSelect, TextInput } from '@mantine/core';
import type { Member, MemberSession } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { useAll } from '../api/queries';
import { useField } from '../form/draft';
import { Rows } from '../form/rows';
import { useSession } from '../session/session';

type Link = [slackUser: string, memberId: string];

/** Members' names by id: those with a token, and those who are signed in. Only an admin may list them. */
function useMemberNames(): Map<string, string> {
  const timing = { enabled: useSession().may('administer') };
  const members = useAll<Member>('/members', timing).data?.data ?? [];
  const sessions = useAll<MemberSession>('/sign-in/sessions', timing).data?.data ?? [];
  return new Map([
    ...members.map(({ id, name }) => [id, name] as const),
    ...sessions.map(({ member_id, name }) => [member_id, `${name} (single sign-on)`] as const),
  ]);
}

export function SlackUsersField(): ReactNode {
  const { value, set, error } = useField<Record<string, string>>('users');
  const [links, setLinks] = useState<Link[]>(Object.entries(value ?? {}));
  const names = useMemberNames();
  const change = (next: Link[]): void => {
    setLinks(next);
    set(Object.fromEntries(next));
  };
  return (
    <Rows
      label="Users"
      description="Each Slack user votes as one member, with that member's roles and groups. Nobody else can vote."
      noun="user"
      error={error}
      rows={links}
      blank={['', ''] as Link}
      onChange={change}
    >
      {([user, member], index) => (
        <>
          <TextInput
            flex={1}
            required
            aria-label={`Slack ID of user ${index + 1}`}
            placeholder="U0123ABCD"
            value={user}
            ref={(input) =>
              input?.setCustomValidity(
                links.findIndex(([other]) => other === user) < index ? 'This user is listed.' : '',
              )
            }
            onChange={({ target }) => change(links.with(index, [target.value, member]))}
          />
          <NativeSelect
            flex={2}
            required
            aria-label={`Member of user ${index + 1}`}
            data={[...new Map([[member, member || 'Choose a member'], ...names])].map(([value, label]) => ({
              value,
              label,
            }))}
            value={member}
            onChange={({ target }) => change(links.with(index, [user, target.value]))}
          />
        </>
      )}
    </Rows>
  );
}
