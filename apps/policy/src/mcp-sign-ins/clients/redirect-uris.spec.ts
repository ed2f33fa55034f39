import { isSafeRedirect, matchesRedirect, redirectWith } from './redirect-uris';

test.each([
  'https://claude.ai/api/mcp/auth_callback',
  'http://localhost/callback',
  'http://127.0.0.1:33418',
  'http://[::1]:9/back',
  'cursor://anysphere.cursor-mcp/oauth/callback',
  'vscode://vscode.mcp/did-authenticate',
  'com.example.app:/back',
])('a code may go to %s', (uri) => expect(isSafeRedirect(uri)).toBe(true));

test.each([
  'http://app.example/back',
  'http://localhost.example/back',
  'http://localhost:80@app.example/',
  'http://localhost:99999/',
  'https://claude.ai@app.example/',
  'https://app.example/#back',
  'https://*.example/',
  'https://app.example\\@claude.ai/',
  'https://app.example/a b',
  'https:app.example',
  'javascript:alert(1)',
  'data:text/html,x',
  'file:///tmp/x',
  '/back',
  '',
])('no code goes to %j', (uri) => expect(isSafeRedirect(uri)).toBe(false));

test.each([
  ['http://localhost/callback', 'http://localhost:5123/callback', true],
  ['http://127.0.0.1:33418', 'http://127.0.0.1:4000/', true],
  ['http://localhost/callback', 'http://127.0.0.1/callback', false],
  ['http://localhost/callback', 'http://localhost/callback/', false],
  ['http://localhost/callback', 'http://localhost/x/../callback', false],
  ['https://app.example/back', 'https://app.example:8443/back', false],
  ['https://app.example/back', 'https://app.example/back?to=x', false],
  ['https://app.example/back', 'https://app.example/Back', false],
  ['javascript:x', 'javascript:x', false],
])('%s matches %s: %s', (registered, asked, expected) => expect(matchesRedirect(registered, asked)).toBe(expected));

test("an answer keeps the URI's own query", () => {
  expect(redirectWith('https://app.example/?a=b%20c', { code: 'x&y' })).toBe('https://app.example/?a=b%20c&code=x%26y');
});
