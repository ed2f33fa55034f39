import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@toolgate/testing';
import { loadCommands } from './commands';

const folder = temporaryFolder('commands');
afterAll(() => folder.remove());

function load(name: string, content: string | Buffer) {
  writeFileSync(join(folder.path, name), content);
  return loadCommands(join(folder.path, name), { TOKEN: 'CANARY', ROOT: '/srv/notes', WORD: 'sesame' });
}

const yaml = `# Local servers
commands:
  notes:
    command: node
    args: [server.js, 1.10, '$\${KEPT}', 'a//b']
    env:
      PORT: 8080 # a number
      KEY: Bearer \${TOKEN}
    cwd: data
    tenants: [acme]
`;
const json = `// Local servers
{
\t"version": 1,
\t"commands": [{
\t\t"name": "notes", "command": "node", /* plain */ "args": ["server.js", "1.10", "$\${KEPT}", "a//b"],
\t\t"env": { "PORT": 8080, "KEY": "Bearer \${TOKEN}" }, "cwd": "data", "tenants": ["acme"],
\t}]
}`;
const asSavedOnWindows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

it.each([
  ['a.yaml', yaml],
  ['b.yml', asSavedOnWindows(yaml)],
  ['c.json', json],
  ['d.json', asSavedOnWindows(json)],
])('reads %s', (name, content) => {
  const commands = load(name, content);
  expect(commands.find('notes', 'acme')).toEqual({
    name: 'notes',
    command: 'node',
    args: ['server.js', '1.10', '${KEPT}', 'a//b'],
    env: { PORT: '8080', KEY: 'Bearer CANARY' },
    cwd: join(folder.path, 'data'),
    tenants: ['acme'],
    secrets: ['CANARY', 'Bearer CANARY'],
  });
  expect([commands.allows('notes', 'globex'), commands.allows('constructor', 'acme')]).toEqual([false, false]);
});

it('takes * for every tenant, and a file of comments for no commands', () => {
  expect(load('e.yaml', yaml.replace('[acme]', "['*']")).allows('notes', 'globex')).toBe(true);
  expect(load('e.yaml', '# none yet\n').allows('notes', 'acme')).toBe(false);
});

it.each([
  ['env: { NOTES_DIR: "${ROOT}", PORT: 8080 }', []],
  ['args: ["${ROOT}", "--user", "${WORD}"]', []],
  ['args: ["--password", "${WORD}"]', ['sesame']],
  ['args: ["--token=${WORD}"]', ['sesame']],
  ['env: { VALUE: "${TOKEN}", DB: "postgres://ann:hunter2@db" }', ['CANARY', 'hunter2']],
  ['env: { PROJECT_KEY: "${WORD}", TEAM: blue }, mask: { PROJECT_KEY: false, TEAM: true }', ['blue']],
  ['args: ["${WORD}"], mask: { WORD: true }', ['sesame']],
])('finds the secrets of %s', (fields, secrets) => {
  const commands = load('g.yaml', `commands: { notes: { command: node, tenants: [acme], ${fields} } }`);
  expect(commands.find('notes', 'acme')?.secrets).toEqual(secrets);
});

it.each([
  ['f.yaml', yaml.replace('cwd: data', 'mask: { KYE: true }'), 'line 9: commands.notes.mask.KYE: is not a variable'],
  ['f.yaml', yaml.replace('cwd: data', 'mask: { KEY: no }'), 'line 9: commands.notes.mask.KEY: must be true or false'],
  ['f.yaml', yaml.replace('tenants', 'tenant'), 'line 10: commands.notes.tenant: unknown field'],
  ['f.yaml', yaml.replace('    tenants: [acme]\n', ''), 'line 4: commands.notes.tenants: is required'],
  ['f.yaml', yaml.replace('TOKEN', 'UNSET'), 'line 8: commands.notes.env.KEY: the variable UNSET is not set'],
  ['f.yaml', yaml.replace('cwd: data', 'command: CANARY'), 'line 9: syntax error (duplicate key)'],
  ['f.yaml', `version: 2\n${yaml}`, 'line 1: version: must be 1'],
  ['f.yaml', yaml.replace('[acme]', '[*]'), 'line 10: syntax error (bad alias)'],
  ['f.yaml', Buffer.from(`\uFEFF${yaml}`, 'utf16le'), 'is not UTF-8 text'],
  ['f.json', json.replace('["acme"]', '"CANARY"'), 'line 6: commands[0].tenants: Invalid input: expected array'],
  ['f.json', json.replace('"node",', '"CANARY"'), 'line 5: syntax error'],
])('names the cause of a bad file, and no value (%#)', (name, content, message) => {
  expect(() => load(name, content)).toThrow(message);
  expect(() => load(name, content)).not.toThrow('CANARY');
});

it('names the variable when the file is missing', () => {
  expect(() => loadCommands(join(folder.path, 'none'))).toThrow(
    /^TOOLGATE_COMMANDS_FILE: .* cannot be read \(ENOENT\)/,
  );
});
