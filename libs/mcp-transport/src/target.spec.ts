import type { SourcePolicy } from '@toolgate/contracts';
import { secretsOf } from './secrets';
import { sourceTarget } from './target';

const source = (url: string, headers: object) =>
  ({ label: 'desk', url, headers, transport: 'auto', sse_message_path: null, oauth: false }) as SourcePolicy;

it("lets a stored header win over the request's, whatever the case", () => {
  const target = sourceTarget('acme', source('https://desk.example/mcp', { 'X-Key': 'stored' }), [], {
    headers: { 'x-KEY': 'asked', 'X-Other': 'kept' },
  });
  expect(target).toHaveProperty('headers', { 'x-key': 'stored', 'x-other': 'kept' });
});

it('counts the credentials in headers, query and user-info as secrets, as written and decoded', () => {
  const url = 'https://ann:p%40ss@desk.example/mcp?key=a%2Bb&bare';
  expect(
    [...secretsOf(sourceTarget('acme', source(url, { Authorization: 'Bearer abc', 'X-Team': 'support' }), []))].sort(),
  ).toEqual(['Bearer abc', 'abc', 'a%2Bb', 'a+b', 'p%40ss', 'p@ss', btoa('ann:p@ss')].sort());
});
