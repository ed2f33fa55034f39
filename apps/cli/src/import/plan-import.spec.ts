import { parseUserFile } from '../user-file/parse-user-file';
import { commandsFile } from './commands-file';
import { planImport } from './plan-import';

const ENV = { TOKEN: 'from-env', INPUT_CRM_KEY: 'from-input', HOST: 'crm.test' };
const url = 'https://crm.test/mcp';

function plan(value: object, existing = {}, path = '/app/.vscode/mcp.json') {
  return planImport(parseUserFile(path, Buffer.from(JSON.stringify(value, null, 2))), existing, ENV);
}
const one = (entry: unknown) => plan({ mcpServers: { crm: entry } })[0]!;

describe("importing a client's servers", () => {
  it.each([
    { mcpServers: { crm: { url } } },
    { inputs: [], servers: { crm: { type: 'http', url } } },
    { 'editor.tabSize': 2, mcp: { servers: { crm: { url } } } },
    { 'mcp.servers': { crm: { type: 'streamable-http', url, disabled: false } } },
    { mcpServers: {}, projects: { '/app': { mcpServers: { crm: { url } } }, '/other': {} } },
  ])('finds them in %j', (file) => {
    expect(plan(file)).toMatchObject([{ label: 'crm', status: 'added', source: { url }, notes: [] }]);
  });

  it("fills in each client's variables, and says which it read", () => {
    const headers = { A: 'Bearer ${env:TOKEN}', B: '${input:crm-key}', C: '${UNSET:-none}', D: 2 };
    expect(one({ type: 'sse', url: 'https://${HOST}/events', headers })).toMatchObject({
      source: {
        url: 'https://crm.test/events',
        transport: 'sse',
        headers: { A: 'Bearer from-env', B: 'from-input', C: 'none', D: '2' },
      },
      notes: ['It takes the value of TOKEN, INPUT_CRM_KEY, HOST.'],
    });
  });

  it('names all that it leaves out', () => {
    const entry = { url, headers: { Accept: 'x' }, autoApprove: ['a'], env: { A: 'b' }, disabledTools: ['purge'] };
    expect(one(entry)).toMatchObject({
      source: { denied_tools: ['purge'] },
      notes: ['Denied tools: purge.', 'Left out: autoApprove, env, the header Accept.'],
    });
  });

  it.each([
    ['npx', ['-y', 'mcp-remote@latest']],
    ['cmd', ['/c', 'npx', 'mcp-remote', '--allow-http']],
    ['npx', ['-p', 'mcp-remote@0.1', 'mcp-remote']],
    ['/usr/local/bin/mcp-remote', []],
  ])('unwraps mcp-remote from %s %j', (command, start) => {
    const args = [...start, url, '--header', 'Authorization:${AUTH}', '--transport', 'sse-only', '--debug'];
    const server = one({ command, args, env: { AUTH: 'Bearer a:b', PROXY: 'x' } });
    expect(server.source).toMatchObject({ url, transport: 'sse', headers: { Authorization: 'Bearer a:b' } });
    expect(server.command).toBeUndefined();
    expect(server.notes).toContain('Left out: --debug, env.PROXY.');
  });

  it('turns a stdio server into a command, leaving variables to the gateway', () => {
    const server = one({ command: 'node', args: ['${workspaceFolder}/s.js'], env: { A: '${env:TOKEN}', B: 'typed' } });
    expect(server.source).toMatchObject({ url: null, command: 'crm' });
    const entry = { command: 'node', args: ['/app/s.js'], cwd: '/app', tenants: ['acme'] };
    const holding = (B: string) => ({ version: 1, commands: { crm: { ...entry, env: { A: '${TOKEN}', B } } } });
    expect(commandsFile([server], 'acme', 'with values')).toEqual(holding('typed'));
    expect(commandsFile([server], 'acme', 'masked')).toEqual(holding('***'));
  });

  it('gives each name a legal label of its own', () => {
    const names = ['my crm', 'my_crm', 'Café.io/x', '客服', '工具', 'x'.repeat(70), 'constructor'];
    const labels = plan({ servers: Object.fromEntries(names.map((name) => [name, { url }])) }).map((it) => it.label);
    expect(labels).toEqual(['my_crm_2', 'my_crm', 'Cafe_io_x', 'server', 'server_2', 'x'.repeat(64), 'constructor']);
  });

  it('never replaces a source, or gives one a second label', () => {
    const existing = { crm: { url: `${url}?***`, command: null }, wiki: { url: null, command: 'wiki' } };
    const servers = { crm: { url: `${url}?key=1` }, again: { url: `${url}/` }, wiki: { url: 'https://wiki.test/' } };
    expect(plan({ servers }, existing)).toMatchObject([
      { status: 'present' },
      { status: 'present', reason: expect.stringContaining("'crm'") },
      { status: 'failed', reason: expect.stringContaining('rename the entry') },
    ]);
  });

  it("skips a project's repeated and disabled servers", () => {
    const project = { mcpServers: { crm: { url }, wiki: { url } }, disabledMcpServers: ['wiki'] };
    expect(plan({ mcpServers: { crm: { url } }, projects: { '/app': project } }).map((it) => it.reason)).toEqual([
      null,
      'it repeats an earlier entry',
      'it is disabled',
    ]);
  });

  it.each([
    [{ url, disabled: true }, 'skipped', 'disabled'],
    [{ url, enabled: false }, 'skipped', 'disabled'],
    [{ url, disabled: 'true' }, 'failed', 'disabled: '],
    [{ url, headers: { A: '${input:pat}' } }, 'failed', 'set the variable INPUT_PAT'],
    [{ url, headers: { A: 'Bearer\u00a0x' } }, 'failed', 'headers.A: has a control or non-ASCII'],
    [{ url: '${command:pick}' }, 'failed', 'only its own client'],
    [{ type: 'ws', url }, 'failed', 'type: must be stdio, http or sse'],
    [{ url: 'crm.test' }, 'failed', 'url: must be an http'],
    [{ url, command: 'node' }, 'failed', 'either a url or a command'],
    [{ command: 'npx', args: ['mcp-remote'] }, 'failed', 'no URL'],
    [null, 'failed', 'must have a url or a command'],
  ])('says why %j is not added', (entry, status, reason) => {
    expect(one(entry)).toMatchObject({ status, line: 3, reason: expect.stringContaining(reason) });
  });

  it('refuses a file without servers', () => {
    expect(() => plan({ sources: {} })).toThrow('has no servers under');
    expect(() => plan({ servers: [] })).toThrow('line 2: servers: must map names to servers');
  });
});
