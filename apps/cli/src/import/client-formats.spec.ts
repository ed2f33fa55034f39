import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { matchesAnyPattern } from '@toolgate/decision';
import fc from 'fast-check';
import { parseUserFile } from '../user-file/parse-user-file';
import type { ClientName } from './client-names';
import { planImport, type Planned } from './plan-import';
import { patternsAfter } from './tool-limits';

const ENV = { TOKEN: 'from-env', TEAM: 'blue' };
const url = 'https://crm.test/mcp';
const bearer = { Authorization: 'Bearer from-env' };
const TOOLS = ['search', 'get_user', 'delete_user'];

function plan(path: string, content: object | string, client?: ClientName) {
  const bytes = Buffer.from(typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  return planImport(parseUserFile(path, bytes, { toml: true }), {}, ENV, client);
}

function callable({ status, source, reason }: Planned) {
  if (status === 'failed') throw new Error(reason!);
  if (!source) return [];
  const { allowed_tools, denied_tools } = source;
  return TOOLS.filter(
    (tool) => matchesAnyPattern(allowed_tools ?? ['*'], tool) && !matchesAnyPattern(denied_tools, tool),
  );
}

describe('Codex', () => {
  const toml = `model = "gpt-5"

[mcp_servers.crm]
url = "${url}"
bearer_token_env_var = "TOKEN"
http_headers = { "X-Price" = "\${TEAM}" }
env_http_headers = { "X-Team" = "TEAM" }
enabled_tools = ["search", "get_user"]
disabled_tools = ["get_user"]
startup_timeout_sec = 20
tool_timeout_sec = 1.5

[mcp_servers."my notes"]
command = "sh"
args = ["-c", 'exec notes \${HOME}']
cwd = "tools"
env_vars = ["TOKEN", { name = "TEAM", source = "local" }]

[mcp_servers."my notes".env]
LEVEL = "debug"

[mcp_servers.wiki]
url = "https://wiki.test/mcp"
scopes = ["read", "write"]
oauth_resource = "api://wiki"
oauth.client_id = "app"

[mcp_servers.old]
url = "${url}"
enabled = false
`;

  it.each(['/app/.codex/config.toml', '/app/.codex/config'])('is read from %s', (path) => {
    expect(plan(path, `\ufeff${toml.replaceAll('\n', '\r\n')}`)).toMatchObject([
      {
        source: {
          url,
          headers: { ...bearer, 'X-Price': '${TEAM}', 'X-Team': 'blue' },
          allowed_tools: ['search', 'get_user'],
          denied_tools: ['get_user'],
          timeout_seconds: 1.5,
        },
        notes: expect.arrayContaining(['Left out: startup_timeout_sec.', expect.stringContaining('taken as written')]),
      },
      {
        label: 'my_notes',
        line: 13,
        command: {
          command: 'sh',
          args: ['-c', 'exec notes $${HOME}'],
          env: { TOKEN: '${TOKEN}', TEAM: '${TEAM}', LEVEL: 'debug' },
          cwd: '/app/tools',
        },
      },
      { source: { oauth: { client_id: 'app', scope: 'read write', resource: 'api://wiki' } } },
      { status: 'skipped', line: 28 },
    ]);
  });

  it.each([
    ['[mcp_servers.a]\ncommand = "C:\\Users\\secret"', /line 2: is not valid TOML here .*single quotes$/],
    ['[mcp_servers.a]\nurl = "secret"\nurl = "secret"', /line 3: is not valid TOML/],
    ['[mcp_servers.a]\nargs = [1 #', /is not valid TOML/],
    ['[mcp_servers.__proto__]\nurl = "secret"', /is not valid TOML/],
  ])('says what is wrong with %j, without quoting it', (text, message) => {
    expect(() => plan('config.toml', text)).toThrow(message);
    expect(() => plan('config.toml', text)).not.toThrow('secret');
  });
});

describe("each client's remote server", () => {
  const oauth = { client_id: 'app', client_secret: 'from-env', scope: 'a b' };
  it.each<[string, object | string, object]>([
    [
      '/x/any.json',
      {
        mcpServers: { crm: { httpUrl: url, headers: { Authorization: 'Bearer $TOKEN', P: 'pa$word' }, timeout: 2000 } },
      },
      { headers: { ...bearer, P: 'pa$word' }, timeout_seconds: 2, transport: 'auto' },
    ],
    [
      '/x/.gemini/settings.json',
      {
        mcpServers: {
          crm: {
            url,
            oauth: {
              enabled: true,
              clientId: 'app',
              clientSecret: '${TOKEN}',
              scopes: ['a', 'b'],
              audiences: ['crm'],
              authorizationUrl: 'https://login.test/a',
              tokenUrl: 'https://login.test/t',
            },
          },
        },
      },
      {
        oauth: {
          ...oauth,
          authorization_endpoint: 'https://login.test/a',
          token_endpoint: 'https://login.test/t',
          authorization_params: { audience: 'crm' },
        },
      },
    ],
    [
      '/x/.mcp.json',
      {
        mcpServers: {
          crm: {
            url,
            headers: { A: '$TOKEN' },
            timeout: 3000,
            oauth: { clientId: 'app', authServerMetadataUrl: 'https://login.test/t/.well-known/openid-configuration' },
          },
        },
      },
      { headers: { A: '$TOKEN' }, timeout_seconds: 3, oauth: { client_id: 'app', issuer: 'https://login.test/t' } },
    ],
    [
      '/x/.cursor/mcp.json',
      { mcpServers: { crm: { url, auth: { CLIENT_ID: 'app', CLIENT_SECRET: '${env:TOKEN}', scopes: ['a', 'b'] } } } },
      { oauth },
    ],
    [
      '/x/app.code-workspace',
      { extensions: { recommendations: [] }, settings: { mcp: { servers: { crm: { url } } } } },
      { oauth: undefined },
    ],
    [
      '/x/.vscode/mcp.json',
      { inputs: [{ id: 'host', default: 'crm.test' }], servers: { crm: { url: 'https://${input:host}/mcp' } } },
      {},
    ],
    [
      '/x/mcp_config.json',
      { mcpServers: { crm: { serverUrl: url, headers: { Authorization: 'Bearer ${env:TOKEN}' } } } },
      { headers: bearer },
    ],
    ['/x/settings.json', { context_servers: { crm: { url, timeout: 90 } } }, { timeout_seconds: 90 }],
    [
      '/x/opencode.json',
      {
        mcp: {
          crm: { type: 'remote', url, oauth: false, headers: { Authorization: 'Bearer {env:TOKEN}' }, timeout: 5000 },
        },
      },
      { headers: bearer, oauth: undefined, timeout_seconds: null },
    ],
    [
      '/x/opencode.jsonc',
      {
        mcp: {
          timeout: { execution: 600_000 },
          servers: { crm: { type: 'remote', url, oauth: { ...oauth, client_secret: '{env:TOKEN}' } } },
        },
      },
      { oauth, timeout_seconds: 600 },
    ],
    [
      '/x/cline_mcp_settings.JSON',
      { mcpServers: { crm: { transport: { type: 'sse', url }, timeout: 1800, autoApprove: ['search'] } } },
      { transport: 'sse', timeout_seconds: 1800 },
    ],
    ['/x/unknown.json', { mcpServers: { crm: { url, timeout: 1800 } } }, { timeout_seconds: null }],
    ['/x/unknown.json', { mcpServers: { crm: { url, timeout: 60_000 } } }, { timeout_seconds: 60 }],
    [
      '/x/config.yaml',
      `mcpServers:\n  - name: crm\n    url: ${url}\n    requestOptions:\n      headers:\n        Authorization: Bearer \${{ secrets.TOKEN }}\n        V: 1.10`,
      { headers: { ...bearer, V: '1.10' } },
    ],
    [
      '/x/config.yaml',
      `extensions:\n  crm:\n    type: streamable_http\n    uri: ${url}\n    envs: { KEY: own }\n    headers: { A: $KEY }\n    bundled: null\n    timeout: 3000`,
      { headers: { A: 'own' }, timeout_seconds: 3000 },
    ],
    [
      '/x/claude_desktop_config.json',
      {
        mcpServers: {
          crm: {
            command: `npx mcp-remote --silent ${url} --static-oauth-client-info '{"client_id":"app"}' --resource api://crm`,
          },
        },
      },
      { oauth: { client_id: 'app', resource: 'api://crm' } },
    ],
  ])('is read from %s (%#)', (path, content, source) => {
    expect(plan(path, content)).toMatchObject([{ label: 'crm', status: 'added', source: { url, ...source } }]);
  });

  it('is read as the client that is named would', () => {
    const file = { mcpServers: { crm: { url, headers: { A: '$TOKEN' } } } };
    expect(plan('a.json', file)[0]!.notes).toEqual([expect.stringContaining('--from')]);
    expect(plan('a.json', file, 'gemini')[0]!.source!.headers).toEqual({ A: 'from-env' });
  });

  it('takes the text of a file, and says so', () => {
    const folder = mkdtempSync(join(tmpdir(), 'toolgate-import-'));
    try {
      writeFileSync(join(folder, 'key'), 'from-file\n');
      const remote = (file: string) => ({ type: 'remote', url, headers: { A: `{file:${file}}` } });
      expect(plan(join(folder, 'opencode.json'), { mcp: { a: remote('./key'), b: remote('.') } })).toMatchObject([
        { source: { headers: { A: 'from-file' } }, notes: [`It takes the value of the file ${join(folder, 'key')}.`] },
        { status: 'failed', reason: expect.stringContaining('is not a file') },
      ]);
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
});

describe("each client's local server", () => {
  const [command, args] = ['npx', ['-y', 'notes']];
  it.each<[string, object]>([
    [
      'opencode.json',
      { mcp: { servers: { type: 'local', command: [command, ...args], environment: { A: '{env:TOKEN}' } } } },
    ],
    ['settings.json', { mcp: { allowed: [] }, mcpServers: { notes: { command, args, env: { A: '$TOKEN' } } } }],
    [
      'mcp-config.json',
      { mcpServers: { notes: { type: 'local', command, args, env: { A: '${TOKEN}' }, tools: ['*'] } } },
    ],
    ['mcp.json', { mcpServers: { notes: { command: 'npx -y "notes"', env: { A: '${env:TOKEN}' } } } }],
  ])('is read from %s', (path, file) => {
    expect(plan(path, file)).toMatchObject([
      { source: { allowed_tools: null }, command: { command, args, env: { A: '${TOKEN}' } } },
    ]);
  });

  it("is told from Zed's and Goose's own extensions", () => {
    const context_servers = { notes: { command: { path: command, args }, settings: {} }, own: { settings: {} } };
    const extensions = { notes: { type: 'stdio', cmd: command, args, env_keys: ['A'] }, own: { type: 'builtin' } };
    for (const file of [{ context_servers }, { extensions }]) {
      expect(plan('a.json', file)).toMatchObject([{ command: { command, args } }, { status: 'skipped' }]);
    }
  });
});

describe('a tool that the file disables', () => {
  const usual = (entry: object, rest = {}) => ({ mcpServers: { crm: { url, ...entry } }, ...rest });
  const opencode = (rest: object) => ({ mcp: { crm: { type: 'remote', url } }, ...rest });
  const zed = (agent: object) => ({ context_servers: { crm: { url } }, agent });
  const profile = (tools: object, rest = {}) => ({ context_servers: { crm: { tools } }, ...rest });

  it.each<object>([
    usual({ excludeTools: ['delete_user'] }),
    usual({ Disabled_Tools: 'delete_user, purge' }),
    usual({ includeTools: ['search', 'get_user(id)', 'delete_user'], excludeTools: ['delete_user'] }),
    usual({ tools: ['search', 'get_user'] }),
    usual({ tools: { exclude: ['delete_*'] } }),
    usual({ tools: { delete_user: { enabled: false }, search: { approval_mode: 'prompt' } } }),
    usual({ enabledTools: ['*_user', 'search'], tools: ['get_*', 'search', 'get_user'] }),
    usual({}, { tools: { exclude: ['mcp_crm_delete_user', 'mcp_wiki_search', 'run_shell_command(rm)'] } }),
    usual({}, { excludeTools: ['delete_user'] }),
    usual({}, { permissions: { deny: ['mcp__crm__delete_*', 'mcp__crm2', 'Bash(rm *)'] } }),
    usual({}, { tools: ['fs_read', '@crm/search', '@c*/get_*', '@wiki'] }),
    { mcpServers: { crm: { command: 'npx', args: ['mcp-remote', url, '--ignore-tool', 'delete*'] } } },
    { extensions: { crm: { type: 'streamable_http', uri: url, available_tools: ['search', 'get_user'] } } },
    opencode({ tools: { crm_delete_user: false, search: false } }),
    opencode({ tools: { '*_delete_?ser': false } }),
    opencode({ tools: { 'crm*': false, crm_search: true }, permission: { 'crm_get_*': 'ask' } }),
    opencode({ permission: { '*': 'deny', 'crm_*': 'allow', crm_delete_user: { '*': 'deny' } } }),
    opencode({ permissions: [{ action: 'crm_delete_user', resource: '*', effect: 'deny' }] }),
    opencode({ agent: { build: { tools: { crm_delete_user: false } }, plan: { tools: { 'crm_*': false } } } }),
    zed({ profiles: { write: profile({ delete_user: false }) } }),
    zed({ profiles: { careful: profile({ delete_user: false }) } }),
    zed({ default_profile: 'own', profiles: { own: profile({ search: true, get_user: true }) } }),
    zed({ tool_permissions: { tools: { 'mcp:crm:delete_user': { default: 'deny' } } } }),
  ])('stays disabled, alone, in %j', (file) => {
    expect(plan('a.json', file).map(callable)).toEqual([['search', 'get_user']]);
  });

  it.each<object>([
    usual({ isActive: false }),
    usual({ transport: { enabled: false } }),
    usual({ includeTools: [] }),
    usual({ tools: '' }),
    usual({ includeTools: ['*'] }),
    { mcpServers: { crm: { command: 'crm', args: ['-v'] } }, deniedMcpServers: [{ serverCommand: ['crm', '-v'] }] },
    usual({}, { mcp: { excluded: ['crm'] } }),
    usual({}, { mcp: { excluded: ['CRM.'] } }),
    usual({}, { mcp: { allowed: ['wiki'] } }),
    usual({}, { disabledMcpjsonServers: ['crm'] }),
    usual({}, { deniedMcpServers: [{ serverUrl: 'https://crm.test/*' }] }),
    usual({}, { permissions: { deny: ['mcp__crm'] } }),
    usual({}, { tools: ['fs_read'] }),
    opencode({ tools: { crm: false } }),
    opencode({ permission: 'deny' }),
    { mcp: { crm: { enabled: false } } },
    zed({ profiles: { write: { enable_all_context_servers: false } } }),
  ])('stays disabled, with all the others, in %j', (file) => {
    expect(plan('a.json', file).map(callable)).toEqual([[]]);
  });

  it('stays disabled when another client is named', () => {
    expect(plan('a.json', opencode({ permission: 'deny' }), 'codex').map(callable)).toEqual([[]]);
  });

  it.each([
    { hiddenTools: ['a'] },
    { toolFilter: { blocked: ['a'] } },
    { tools: { only: ['a'] } },
    { enabled: 'no' },
    { excludeTools: {} },
  ])('cannot slip through as %j, which is not understood', (entry) => {
    expect(plan('a.json', usual(entry))).toMatchObject([
      { status: 'failed', reason: expect.stringContaining(Object.keys(entry)[0]!) },
    ]);
  });

  it('stops the import if a setting for the whole file is not understood', () => {
    expect(() => plan('a.json', opencode({ tools: { 'crm_*': 'off' } }))).toThrow(
      'line 9: tools.crm_*: must be true or false',
    );
  });

  it('is pointed out where a source that exists allows it', () => {
    const file = parseUserFile('a.json', Buffer.from(JSON.stringify(usual({ excludeTools: ['delete_user'] }))));
    const notes = (denied_tools: string[]) =>
      planImport(file, { crm: { url, command: null, denied_tools } }, {})[0]!.notes;
    expect([notes([]), notes(['delete_*'])]).toEqual([[expect.stringContaining('may allow tools')], []]);
  });

  it("is matched by its own name exactly when the client's pattern matches its full name", () => {
    const word = (letters: string, minLength: number) =>
      fc.string({ unit: fc.constantFrom(...letters), minLength, maxLength: 5 });
    fc.assert(
      fc.property(word('a_', 1), word('a_*', 1), word('a_', 1), (prefix, pattern, tool) => {
        expect(matchesAnyPattern(patternsAfter(prefix, pattern), tool)).toBe(
          matchesAnyPattern([pattern], prefix + tool),
        );
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
