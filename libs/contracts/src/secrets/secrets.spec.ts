import { createHash } from 'node:crypto';
import { looksRandom, maskUrl, redactSecrets, urlSecrets, valueSecrets } from '.';

const KEY = 'q7Zr2LxP9vKd4TmW8sYb3NcH';

describe('a named value', () => {
  it.each([
    ['toolsets', 'issues'],
    ['toolsets', 'repos,issues,pull_requests,graphql'],
    ['X-Account-Id', '100234'],
    ['X-Account-Id', '123456789012'],
    ['api-version', '2024-10-21-preview'],
    ['Accept', 'application/json'],
    ['X-Author', 'ada@example.com'],
    ['keyword', 'refunds'],
    ['country_code', 'DEU'],
    ['AWS_REGION', 'ap-southeast-2'],
    ['MODEL', 'claude-3-5-sonnet-20241022'],
    ['NOTES_DIR', '/tmp/notes-Xk3b9Q/3f2b8c1e-7a4d-4e9b-b1c6-5d8e2f7a9c04'],
    ['ROOT', 'C:\\Users\\ann\\x8Kq2Lp9Zr'],
    ['TOKEN_FILE', '/run/secrets/token'],
    ['MAX_TOKENS', '4096'],
    ['X-Auth-Mode', 'strict'],
    ['API_URL', 'https://d1x8k2q9z7.example.com/v1?region=west'],
    ['api_key', 'ollama'],
    ['api_key', 'EMPTY'],
    ['key', '1'],
  ])('%s: %s is no secret', (name, value) => expect(valueSecrets(name, value)).toEqual([]));

  it.each([
    ['X-Api-Key', 'ab1cd'],
    ['apikey', 'plain'],
    ['X-Secret-Header', 'plain'],
    ['accessToken', 'plain'],
    ['X-Pin', '4711'],
    ['PGPASSWORD', 'postgres'],
    ['GITHUB_PAT', 'plain'],
    ['code', 'plain'],
    ['X-Custom', KEY],
    ['X-Custom', '/k3Jd8/x9Qm2Lp7Zr4TvB6nW1sY5cH0gF'],
    ['profile', '3f2b8c1e-7a4d-4e9b-b1c6-5d8e2f7a9c04'],
  ])('%s: %s is a secret', (name, value) => expect(valueSecrets(name, value)).toEqual([value]));

  it.each([
    ['X-Custom', 'Bearer plain', ['Bearer plain', 'plain']],
    ['Cookie', 'theme=dark; sid=ab1cd', ['theme=dark; sid=ab1cd', 'ab1cd']],
    ['DATABASE_URL', 'postgres://ann:hunter2@db/shop', ['hunter2']],
    ['HOOK', `https://hooks.example.com/services/${KEY}`, [KEY]],
    ['CONNECTION', 'Server=db;Password=hunter2', ['hunter2']],
    ['HEADERS', '{"Authorization": "Bearer plain"}', ['Bearer plain', 'plain']],
  ])('%s: %s holds secrets', (name, value, secrets) => expect(valueSecrets(name, value)).toEqual(secrets));

  it("follows the operator's choice, in any case", () => {
    const choices = { 'X-Team': true, 'x-project-key': false };
    expect(valueSecrets('x-team', '7', choices)).toEqual(['7']);
    expect(valueSecrets('X-Project-Key', KEY, choices)).toEqual([]);
  });
});

it.each(['hex', 'base64', 'base64url'] as const)('misses under 1 in 500 keys of 24 characters in %s', (encoding) => {
  const keys = Array.from({ length: 2000 }, (_, n) => createHash('sha256').update(String(n)).digest(encoding));
  expect(keys.map((key) => key.slice(0, 24)).filter((key) => !looksRandom(key)).length).toBeLessThan(4);
});

describe('a URL', () => {
  it.each([
    [`https://mcp.example.com/api/mcp/s/${KEY}==/mcp`, 'https://mcp.example.com/api/mcp/s/***/mcp'],
    [`https://hooks.example.com/T024BE7LD/${'X'.repeat(24)}`, 'https://hooks.example.com/T024BE7LD/***'],
    [`https://u:p@example.com/bot12345:${KEY}/?a=b`, 'https://***@example.com/***/?***'],
    ['https://example.com/3f2b8c1e-7a4d-4e9b-b1c6-5d8e2f7a9c04/sse', 'https://example.com/***/sse'],
  ])('%s is shown as %s', (url, shown) => expect([maskUrl(url), maskUrl(shown)]).toEqual([shown, shown]));

  it.each([
    'https://example.com',
    'https://example.com/openai/deployments/gpt-4o-mini-2024-07-18',
    'https://example.com/customer-support-tools-production/ModelContextProtocol/v1beta1',
    'https://example.com/%E3%82%B5%E3%83%9D%E3%83%BC%E3%83%88/mcp',
  ])('%s is shown whole', (url) => expect(maskUrl(url)).toBe(url));

  it('has secrets in its user-info, path and query', () => {
    const url = new URL(`https://ann:p%40ss@example.com/desk/${KEY}?key=a%2Bb&toolsets=issues&${KEY}2`);
    expect(urlSecrets(url)).toEqual(['p%40ss', 'p@ss', KEY, 'a%2Bb', 'a+b', `${KEY}2`]);
    const choices = { '/1': true, '/2': false, key: false, toolsets: true };
    expect(urlSecrets(url, choices)).toEqual(['p%40ss', 'p@ss', 'desk', 'issues', `${KEY}2`]);
    expect(maskUrl(url.href, choices)).toBe(`https://***@example.com/***/${KEY}?***`);
  });
});

it('masks a short secret only as a whole word, and a long one anywhere', () => {
  expect(redactSecrets(`4711, 947115, id_4711 a\\n4711 a%204711 鍵4711は x${KEY}x`, ['4711', KEY])).toBe(
    '[redacted], 947115, id_[redacted] a\\n[redacted] a%20[redacted] 鍵[redacted]は x[redacted]x',
  );
});
