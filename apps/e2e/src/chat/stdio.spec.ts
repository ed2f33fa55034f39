import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { officialServerScript, temporaryFolder } from '@toolgate/testing';
import { describeInBothModes } from '../harness';
import { calling, openScene, thenEcho } from '../harness/scene';

const folder = temporaryFolder('stdio');
afterAll(() => folder.remove());

const node = (...args: string[]) => ({ command: process.execPath, args, tenants: ['local'] });
const memoryFile = join(folder.path, 'memory.jsonl');
const commands = {
  everything: node(officialServerScript('everything')),
  filesystem: node(officialServerScript('filesystem'), folder.path),
  memory: { ...node(officialServerScript('memory')), env: { MEMORY_FILE_PATH: memoryFile } },
};
const NOTES = `
  const notes = [];
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === 'tools/call') notes.push(params._meta['toolgate/user'] ?? 'nobody');
    const result = {
      initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} } },
      'tools/list': { tools: [{ name: 'sign', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: notes.join() }] },
    }[method];
    if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });`;
const notes = { ...node('-e', NOTES), tenants: ['*'] };
const TOOLGATE_COMMANDS_FILE = join(folder.path, 'commands.json');
writeFileSync(TOOLGATE_COMMANDS_FILE, JSON.stringify({ commands: { ...commands, notes } }));

const sources = Object.fromEntries(Object.keys(commands).map((command) => [command, { command, session: 'shared' }]));
const tools = Object.keys(commands).map((server_label) => ({ type: 'mcp', server_label }));

describeInBothModes(
  'local servers',
  (toolgate) => {
    it('uses server-everything, server-filesystem and server-memory in one completion, streamed and not', async () => {
      const note = `from ${toolgate.gateways[0].url}`;
      const path = join(folder.path, 'note.txt');
      const { ask, logged, tenant } = await openScene(toolgate, {
        name: 'local',
        sources,
        script: thenEcho(
          calling('everything__echo', { message: 'hello' }),
          calling('filesystem__write_file', { path, content: note }),
          calling('memory__create_entities', { entities: [{ name: note, entityType: 'note', observations: [] }] }),
        ),
      });
      for (const stream of [false, true]) expect((await ask({ stream, tools })).text).toContain('Echo: hello');
      expect(readFileSync(path, 'utf8')).toBe(note);
      expect(readFileSync(memoryFile, 'utf8')).toContain(note);
      await logged(Array(6).fill({ decision: 'allowed', outcome: 'ok' }));

      const { data } = await toolgate.admin.get(`${tenant.path}/sources/memory/tools`);
      expect(data).toContainEqual(expect.objectContaining({ name: 'read_graph', visible: true }));
    });

    it.each([
      [undefined, ['ann', 'bob', 'ann,ann', 'nobody', 'nobody']],
      ['shared', ['ann', 'ann,bob', 'ann,bob,ann', 'ann,bob,ann,nobody', 'ann,bob,ann,nobody,nobody']],
    ])('shows a user what others left in a process only if it is shared (session %s)', async (session, expected) => {
      const { ask } = await openScene(toolgate, {
        sources: { notes: { command: 'notes', session } },
        script: thenEcho(calling('notes__sign')),
      });
      const seen: string[] = [];
      for (const user of ['ann', 'bob', 'ann', undefined, undefined]) {
        seen.push((await ask({ user, tools: [{ type: 'mcp', server_label: 'notes' }] })).text);
      }
      expect(seen).toEqual(expected);
    });

    it('starts no command for a tenant that the file does not name', async () => {
      const { refusal } = await openScene(toolgate, { sources });
      expect(await refusal({ tools })).toMatchObject({ status: 403, code: 'egress_denied' });
    });
  },
  { TOOLGATE_COMMANDS_FILE },
);
