import { equal, ok } from 'node:assert';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { freePort } from '@toolgate/testing';
import { request } from 'undici';
import { processUsage } from '../bench/process-usage';
import { sendJson, serveText } from '../bench/serve-text';
import { startEmbedded } from '../harness';

const SEARCH = 'toolgate__search_tools';
const QUERY = 'create an issue';
const OPERATION = 'issues_create';
const ARGUMENTS = { owner: 'acme', repo: 'shop', body: { title: 'The door sticks' } };
const QUERIES = [QUERY, 'merge a pull request', 'list the workflow runs of a repository', 'add a user to a team'];
const CONNECTIONS = 8;
/** A machine's speed drifts, so the kinds of turn take it in turns. */
const BLOCKS = 5;

/** The document with 20 of its operations, the called one and its neighbours. */
function twentyOf(document: any): object {
  const all = Object.entries<any>(document.paths).flatMap(([path, item]) =>
    Object.entries<any>(item).map(([method, operation]) => ({ path, method, operation })),
  );
  const from = all.findIndex(({ operation }) => operation.operationId === 'issues/create');
  const paths: Record<string, object> = {};
  for (const { path, method, operation } of all.slice(from, from + 20))
    paths[path] = { ...paths[path], [method]: operation };
  return { ...document, paths };
}

/** Calls the operation if it is on offer, searches if it is not, and then repeats the result. */
function answerAsModel(body: string): string {
  const { messages, tools } = JSON.parse(body);
  const { content } = messages.at(-1);
  const name = tools.map((tool: any) => tool.function.name).find((each: string) => each.endsWith(`__${OPERATION}`));
  const called = name
    ? { name, arguments: JSON.stringify(ARGUMENTS) }
    : { name: SEARCH, arguments: `{"query":"${QUERY}"}` };
  const call = { id: `call_${messages.length}`, type: 'function', function: called };
  const choice = content.includes('"number"')
    ? { message: { role: 'assistant', content }, finish_reason: 'stop' }
    : { message: { role: 'assistant', content: null, tool_calls: [call] }, finish_reason: 'tool_calls' };
  return JSON.stringify({
    id: 'c',
    object: 'chat.completion',
    created: 1,
    model: 'm',
    choices: [{ index: 0, ...choice }],
  });
}

async function medianMs(times: number, work: (query: string) => Promise<unknown>): Promise<number> {
  const taken: number[] = [];
  for (let n = 0; n < 2 * times; n++) {
    const started = performance.now();
    await work(QUERIES[n % QUERIES.length]!);
    if (n >= times) taken.push(performance.now() - started);
  }
  return taken.sort((a, b) => a - b)[Math.floor(times / 2)]!;
}

/** GitHub's document as one source, in front of a mock of its API. Every answer is checked. */
export async function measureLargeSource(path: string, turns: number) {
  const whole = readFileSync(path, 'utf8');
  const documents: Record<string, string> = { '/all': whole, '/few': JSON.stringify(twentyOf(JSON.parse(whole))) };
  let firstRoundBytes = 0;
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const mocks = await serveText(port, (body, response) => {
    const url = response.req.url!;
    if (url === '/repos/acme/shop/issues') return sendJson(response, '{"number":7}');
    firstRoundBytes ||= Buffer.byteLength(body);
    return sendJson(response, answerAsModel(body));
  });
  const files = createServer(({ url }, response) => sendJson(response, documents[url!] ?? '{}'));
  const filesPort = await freePort();
  await once(files.listen(filesPort, '127.0.0.1'), 'listening');
  const toolgate = await startEmbedded();
  try {
    const tenantWith = (document: string, defer_loading: boolean) =>
      toolgate.admin.createTenant({
        modelUrl: `${origin}/v1`,
        sources: {
          github: { url: origin, openapi: { url: `http://127.0.0.1:${filesPort}${document}` }, defer_loading },
        },
      });
    const tenants = {
      all: await tenantWith('/all', true),
      few: await tenantWith('/few', true),
      listed: await tenantWith('/few', false),
    };
    const [gateway] = toolgate.gateways;
    const send = async (url: string, token: string, body?: object): Promise<any> => {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const reply = await request(url, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
      const text = await reply.body.text();
      equal(reply.statusCode, 200, text);
      return JSON.parse(text);
    };

    let asked = 0;
    const turn = async (kind: keyof typeof tenants): Promise<void> => {
      const messages = [{ role: 'user', content: `Report door ${++asked}.` }];
      const body = { model: 'm', messages, tools: [{ type: 'mcp', server_label: 'github' }] };
      const reply = await send(`${gateway.url}/v1/chat/completions`, tenants[kind].key, body);
      const calls = reply.toolgate.calls.map(({ tool, outcome }: any) => `${tool} ${outcome}`).join();
      equal(calls, kind === 'listed' ? `${OPERATION} ok` : `${SEARCH} ok,${OPERATION} ok`);
    };
    await turn('all');

    const cpuMs = { all: 0, few: 0, listed: 0 };
    const perConnection = Math.ceil(turns / BLOCKS / CONNECTIONS);
    for (let block = -BLOCKS; block < BLOCKS; block++) {
      for (const kind of ['all', 'few', 'listed'] as const) {
        const before = processUsage([gateway.process.pid!]).cpuMs;
        const connection = async () => {
          for (let n = 0; n < perConnection; n++) await turn(kind);
        };
        await Promise.all(Array.from({ length: CONNECTIONS }, connection));
        const used = processUsage([gateway.process.pid!]).cpuMs - before;
        if (block >= 0) cpuMs[kind] += used / (BLOCKS * CONNECTIONS * perConnection);
      }
    }

    const { admin } = toolgate;
    const searchMs = {
      'on /mcp': await medianMs(turns / 5, async (query) => {
        const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: SEARCH, arguments: { query } } };
        equal((await send(`${gateway.url}/mcp`, tenants.all.key, call)).result.structuredContent.tools.length, 5);
      }),
      'on the admin API': await medianMs(turns / 5, async (query) => {
        const url = `${admin.url}/admin/v1${tenants.all.path}/tools?${new URLSearchParams({ query })}`;
        ok((await send(url, admin.token)).data.length > 0);
      }),
    };
    const { tools } = await admin.post(`${tenants.all.path}/sources/github/check`);
    return { tools: tools as number, firstRoundBytes, searchMs, cpuMs };
  } finally {
    for (const server of [mocks, files]) server.close().closeAllConnections();
    await toolgate.stop();
  }
}
