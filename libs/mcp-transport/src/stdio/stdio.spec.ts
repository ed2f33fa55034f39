import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, officialServerScript, temporaryFolder } from '@toolgate/testing';
import { call, failureOf, newConnections, textOf } from '../rig.fixture';
import { secretsOf } from '../secrets';
import type { Target } from '../target';
import { loadCommands } from './commands';
import { SHARED_PROCESS } from '..';

const SERVER = `
  console.log('Starting up');
  const cancelled = [];
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const send = (member) => process.stdout.write('{"jsonrpc":"2.0","id":' + id + ',' + member + '}\\r\\n');
    const say = (text) => send('"result":' + JSON.stringify({ content: [{ type: 'text', text: String(text) }] }));
    if (method === 'notifications/cancelled') cancelled.push(params.requestId);
    if (method === 'server/discover') send('"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}');
    if (method === 'initialize' && process.argv[1] === 'modern') send('"error":{"code":-32022,"message":"No"}');
    else if (method === 'initialize') send('"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}');
    if (method === 'tools/list') send('"result":{"pid":' + process.pid + '}');
    if (method === 'tools/call') ({
      act: () => say(process.pid),
      env: () => say(Object.keys(process.env)),
      echo: () => send('"result":{"request":' + line + '}'),
      crash: () => process.stderr.write('Bad key ' + process.env.KEY, () => process.exit(3)),
      flood: () => setInterval(() => process.stdout.write('x'.repeat(50000)), 1),
      stubborn: () => (process.on('SIGTERM', () => {}), setInterval(() => {}, 1000), say(process.pid)),
      hang: () => {},
      cancelled: () => say(cancelled.length),
    })[params.name]();
  });`;

const folder = temporaryFolder('stdio');
afterAll(() => folder.remove());

function start(command: string, options = {}) {
  const node = (...args: string[]) => ({ command: process.execPath, args, tenants: ['acme', 'globex'] });
  const commands = {
    own: { ...node('-e', SERVER), env: { KEY: '${TOKEN}' } },
    modern: node('-e', SERVER, 'modern'),
    wrapped: { ...node('-c', '"$0" -e "$1"; true', process.execPath, SERVER), command: 'sh' },
    missing: { ...node(), command: 'toolgate-no-such-program' },
    misplaced: { ...node(), cwd: 'commands.json' },
    everything: node(officialServerScript('everything')),
    filesystem: node(officialServerScript('filesystem'), folder.path),
    memory: { ...node(officialServerScript('memory')), env: { MEMORY_FILE_PATH: join(folder.path, 'memory.jsonl') } },
  };
  const file = join(folder.path, 'commands.json');
  writeFileSync(file, JSON.stringify({ commands }));
  const connections = newConnections({ commands: loadCommands(file, { TOKEN: 'CANARY' }), ...options });
  const target: Target = { tenant: 'acme', kind: 'stdio', command };
  return { connections, target, connection: connections.open(target, null) };
}

/** An orphan that has ended may wait for ever to be reaped in a container. */
function isRunning(pid: string): boolean {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== 'linux' || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

describe('processes', () => {
  function pool(options = {}) {
    const { connections, target } = start('own', options);
    const open = (key: string | null, tenant = 'acme') => connections.open({ ...target, tenant }, key);
    /** The process that serves a run, which then ends. */
    async function pidOf(key: string | null, tenant?: string) {
      const connection = open(key, tenant);
      return textOf(call(connection)).finally(() => connection.close());
    }
    return { connections, target, open, pidOf };
  }

  it('are one for each tenant and key, and stop on close', async () => {
    const { connections, open, pidOf } = pool();
    const pids = await Promise.all([pidOf('ann'), pidOf('bob'), pidOf('ann', 'globex')]);
    expect([new Set(pids).size, await pidOf('ann')]).toEqual([3, pids[0]]);
    expect(pids.filter(isRunning)).toEqual(pids);
    await connections.close();
    expect(pids.filter(isRunning)).toEqual([]);
    expect((await failureOf(call(open('ann')))).delivery).toBe('not_sent');
  });

  it('end with their connection when it has no key', async () => {
    const { open, pidOf } = pool();
    const connection = open(null);
    const pid = await textOf(call(connection));
    expect(await pidOf(null)).not.toBe(pid);
    expect(await textOf(call(connection))).toBe(pid);
    connection.close();
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  it("list in the one that is shared, and never in a user's", async () => {
    const { connections, target, pidOf } = pool();
    const own = await pidOf('ann');
    const { pid } = await connections.list(target, 30_000, (lister) => lister.page(undefined));
    expect([String(pid) === own, await pidOf(SHARED_PROCESS)]).toEqual([false, String(pid)]);
  });

  it('stop when idle, and not while a run holds them', async () => {
    const { open, pidOf } = pool({ sessionIdleMs: 20 });
    const held = open('ann');
    const pid = await textOf(call(held));
    const idle = await pidOf('bob');
    await eventually(() => expect(isRunning(idle)).toBe(false));
    expect(await textOf(call(held))).toBe(pid);
  });

  it('make room at the cap by stopping the one that has been idle longest', async () => {
    const { pidOf } = pool({ maxProcesses: 4 });
    const [ann, bob] = [await pidOf('ann'), await pidOf('bob'), await pidOf('ann'), await pidOf('cy')];
    await eventually(() => expect(isRunning(bob)).toBe(false));
    expect(await pidOf('ann')).toBe(ann);
  });

  it('are refused to a tenant that uses all of its share, and not to another', async () => {
    const { open, pidOf } = pool({ maxProcesses: 4 });
    const [ann, bob, cy] = [open('ann'), open('bob'), open('cy')];
    await Promise.all([call(ann), call(bob)]);
    expect(await failureOf(call(cy))).toMatchObject({
      kind: 'busy',
      delivery: 'not_sent',
      message: expect.stringContaining('TOOLGATE_MAX_PROCESSES'),
    });
    expect(await pidOf('ann', 'globex')).toMatch(/^\d+$/);
    bob.close();
    expect(await textOf(call(cy))).toMatch(/^\d+$/);
  });

  it("take the place of a larger tenant's idle one", async () => {
    const { open, pidOf } = pool({ maxProcesses: 4 });
    const [idle] = [await pidOf('ann'), await pidOf('bob')];
    await call(open('ann', 'globex'));
    await call(open('bob', 'globex'));
    await eventually(() => expect(isRunning(idle)).toBe(false));
  });
});

it('stops a server that ignores SIGTERM behind a launcher', async () => {
  const { connections, connection } = start('wrapped');
  const pid = await textOf(call(connection, { name: 'stubborn' }));
  await connections.close();
  await eventually(() => expect(isRunning(pid)).toBe(false));
});

it.each([{ tenant: 'initech' }, { command: 'node' }])('starts nothing for %j', async (changes) => {
  const { connections, target } = start('own');
  const failure = await failureOf(call(connections.open({ ...target, ...changes }, null)));
  expect(failure).toMatchObject({ kind: 'denied', message: expect.stringContaining('TOOLGATE_COMMANDS_FILE') });
});

it("hands on little of the gateway's environment", async () => {
  const { connection, target } = start('own');
  const names = (await textOf(call(connection, { name: 'env' }))).split(',');
  expect(names.filter((name) => !/^(HOME|LANG|LOGNAME|PATH|SHELL|TERM|TMPDIR|USER|__CF.*)$/.test(name))).toEqual([
    'KEY',
  ]);
  expect(secretsOf(target)).toEqual(['CANARY']);
});

it.each(['own', 'modern'])('keeps integers exact both ways (%s)', async (command) => {
  const { result } = await call(start(command).connection, { name: 'echo', argumentsText: '{"row":9007199254740995}' });
  expect(result).toMatchObject({ request: { params: { arguments: { row: 9007199254740995n } } } });
});

it('reports a crash as unknown, logs it masked, and starts again', async () => {
  const logged: unknown[] = [];
  const { connection } = start('own', { logger: { warn: (fields: unknown) => logged.push(fields) } });
  expect(await failureOf(call(connection, { name: 'crash' }))).toMatchObject({
    delivery: 'unknown',
    message: "The command 'own' exited with code 3.",
  });
  expect(logged).toEqual([{ tenant: 'acme', command: 'own', stderr: 'Bad key [redacted]' }]);
  expect((await call(connection)).sessionLost).toBe(true);
});

it('stops a process whose line never ends', async () => {
  const { connection } = start('own');
  const pid = await textOf(call(connection));
  expect(await failureOf(call(connection, { name: 'flood' }))).toMatchObject({
    kind: 'too_large',
    delivery: 'unknown',
  });
  await eventually(() => expect(isRunning(pid)).toBe(false));
});

it('tells the process of a call that timed out', async () => {
  const { connection } = start('own');
  await call(connection);
  expect((await failureOf(call(connection, { name: 'hang', timeoutMs: 200 }))).kind).toBe('timeout');
  expect(await textOf(call(connection, { name: 'cancelled' }))).toBe('1');
});

it.each([
  ['missing', 'ENOENT'],
  ['misplaced', 'ENOTDIR'],
])('says why a %s program cannot start', async (command, code) => {
  expect(await failureOf(call(start(command).connection))).toMatchObject({
    delivery: 'not_sent',
    message: `The command '${command}' could not be started (${code}).`,
  });
});

it('sends no call that was cancelled during its last check', async () => {
  const cancel = new AbortController();
  const done = call(start('own').connection, { signal: cancel.signal, beforeSend: async () => cancel.abort() });
  await expect(done).rejects.toMatchObject({ kind: 'aborted', delivery: 'not_sent' });
});

it.each([
  ['everything', 'echo', { message: 'hello' }, 'Echo: hello'],
  ['filesystem', 'list_directory', { path: folder.path }, 'commands.json'],
  ['memory', 'create_entities', { entities: [{ name: 'Ann', entityType: 'person', observations: [] }] }, 'Ann'],
])('calls the real server-%s', async (command, name, args, text) => {
  expect(await textOf(call(start(command).connection, { name, argumentsText: JSON.stringify(args) }))).toContain(text);
});
