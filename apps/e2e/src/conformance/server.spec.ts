import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { jest } from '@jest/globals';
import { parse } from 'yaml';
import { sharedToolgate, type Toolgate } from '../harness';
import { ERAS } from '../harness/asking-server';
import { openScene, stopping } from '../harness/scene';
import { runSuite } from './run-suite.fixture';
import { SUITE_ITEMS } from './server-items.fixture';
import { ASKING_PROMPT, suiteQuestions } from './server-questions.fixture';
import { SUITE_TOOLS } from './server-tools.fixture';

let toolgate: Toolgate;
beforeAll(async () => void (toolgate = await sharedToolgate()), 120_000);

/** The suite cannot send a key. This adds one and changes nothing else, not even `Host`. */
async function startKeyProxy(key: string): Promise<string> {
  const { port } = new URL(toolgate.gateways[0].url);
  const proxy = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const options = { host: '127.0.0.1', port, method, path, headers: { ...headers, 'x-api-key': key }, agent: false };
    const forwarded = request(options, (answer) => answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)));
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  stopping({ stop: async () => proxy.close().closeAllConnections() });
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

// The suite gives a stream of notices 1.5 s at most, which a starved machine can miss.
jest.retryTimes(2, { logErrorsBeforeRetry: true });

it.each(ERAS)(
  'passes the official server conformance suite for %s',
  async (revision) => {
    let added = 0;
    const asking = suiteQuestions(revision);
    const prompts = [...SUITE_ITEMS.prompts, ASKING_PROMPT];
    const tools = [
      ...SUITE_TOOLS,
      ...asking.tools,
      {
        name: 'test_trigger_tool_change',
        description: 'Adds a tool.',
        run: () => server.setTools([...tools, { name: `added_${++added}`, description: 'New.' }]),
      },
      {
        name: 'test_trigger_prompt_change',
        description: 'Announces new prompts.',
        run: () => server.announce('notifications/prompts/list_changed'),
      },
    ];
    const { tenant, server } = await openScene(toolgate, {
      server: { ...SUITE_ITEMS, ...asking, tools, prompts, listChanged: true },
    });
    const url = `${await startKeyProxy(tenant.key)}/mcp/depot`;
    const baseline = `server-expected-failures-${revision}.yaml`;
    const { passed, output } = await runSuite([
      'server',
      ...['--url', url, '--requirements', revision, '--expected-failures', baseline],
    ]);
    if (!passed) throw new Error(output);

    // The suite's own verdict leaves out the scenarios that it does not score.
    const entries: string[] = parse(readFileSync(new URL(baseline, import.meta.url), 'utf8')).server;
    const marked = (mark: string) =>
      [...output.matchAll(new RegExp(`^${mark} (\\S+): \\d+ passed`, 'gm'))].map(([, name]) => name);
    expect(entries.map((entry) => entry.split(':')[0])).toEqual(expect.arrayContaining(marked('✗')));
    expect(marked('✓')).toEqual(
      expect.arrayContaining(['tools-list', 'tools-call-with-progress', 'dns-rebinding-protection']),
    );
  },
  180_000,
);
