import { sessionKey } from './session-key';

type Run = [key: string, user: string | null, conversation: string | null, issuer?: string];

it.each<['run' | 'conversation' | 'shared', Run, Run, boolean]>([
  ['run', ['app', 'ann', 'a'], ['app', 'ann', 'b'], true],
  ['run', ['app', 'ann', 'a'], ['app', 'bob', 'a'], false],
  ['run', ['app', 'ann', null], ['other', 'ann', null], false],
  ['run', ['app', null, null], ['app', null, null], false],
  ['run', ['app', null, 'a'], ['app', null, 'a'], true],
  ['run', ['app', null, 'a'], ['app', null, 'b'], false],
  ['run', ['app', null, 'ann'], ['app', 'ann', null], false],
  ['conversation', ['app', 'ann', 'a'], ['app', 'ann', 'a'], true],
  ['conversation', ['app', 'ann', 'a'], ['app', 'ann', 'b'], false],
  ['conversation', ['app', 'ann', 'a'], ['app', 'bob', 'a'], false],
  ['run', ['app', 'ann', 'a', 'okta'], ['app', 'ann', 'a', 'okta'], true],
  ['run', ['app', 'ann', 'a', 'okta'], ['app', 'ann', 'a'], false],
  ['conversation', ['app', 'ann', 'a', 'okta'], ['app', 'ann', 'a', 'entra'], false],
  ['shared', ['app', 'ann', 'a'], ['other', null, null], true],
])('with session %s, whether runs of %j and %j share a process: %s', (session, first, second, shared) => {
  const [one, other] = [first, second].map(([key, user, conversation, issuer]) =>
    sessionKey({ label: 'notes', command: 'notes', session }, { key, issuer }, { user, conversation }),
  );
  expect(one !== null && one === other).toBe(shared);
});
