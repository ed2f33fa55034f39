import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { eventually, type McpScript } from '@toolgate/testing';
import { afterTest, call, httpTarget, newConnections, newServer, rig } from '../rig.fixture';

/** Two nodes behind a balancer that takes turns, unless a cookie names a node. */
async function balanced(script: McpScript) {
  const nodes = [await newServer(script), await newServer(script)];
  let turn = 0;
  const balancer = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const named = /\bnode=(\d)/.exec(headers.cookie ?? '')?.[1];
    const at = named ? Number(named) : turn++ % 2;
    const cookies = named ? {} : { 'set-cookie': [`node=${at}; Path=/; Secure; HttpOnly`, 'zone=a'] };
    const forwarded = request({ host: '127.0.0.1', port: nodes[at].port, method, path, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode!, { ...answer.headers, ...cookies }).flushHeaders();
      answer.pipe(outgoing);
    });
    outgoing.on('close', () => forwarded.destroy());
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(balancer.listen(0, '127.0.0.1'), 'listening');
  afterTest(async () => balancer.close().closeAllConnections());
  const { port } = balancer.address() as AddressInfo;
  return { nodes, target: httpTarget(`http://127.0.0.1:${port}${new URL(nodes[0].url).pathname}`) };
}

it.each([{ sessions: true }, { transport: 'sse' }] as const)(
  'keeps each session on its node to the end, and gives a new one no cookie (%j)',
  async (script) => {
    const { nodes, target } = await balanced(script);
    const connections = newConnections();
    for (let run = 0; run < 2; run++) {
      const connection = connections.open(target, null);
      const answers = [await call(connection), await call(connection), await call(connection)];
      expect(answers).toMatchObject(Array(3).fill({ sessionLost: false }));
      connection.close();
    }
    expect(nodes.map(({ calls }) => calls.length)).toEqual([3, 3]);
    await eventually(() => expect(nodes.map(({ openSessions }) => openSessions)).toEqual([0, 0]));
  },
);

async function setting(script: McpScript, headers = {}) {
  const { server, connections } = await rig(script);
  const connection = connections.open(httpTarget(server.url, { headers }), null);
  /** The cookies that are sent after the server has set these. */
  const after = async (...cookies: string[]) => {
    server.set({ intercept: (_, response) => void response.setHeader('set-cookie', cookies) });
    await call(connection);
    server.set({ intercept: undefined });
    await call(connection);
    return server.calls.at(-1)!.headers.cookie;
  };
  return { server, connection, after };
}

it("follows changes and deletions, beside the source's own cookies", async () => {
  const { after } = await setting({ sessions: true }, { Cookie: 'login=ada; node=0' });
  expect(await after('node=1', 'a="x=="', 'b=1', 'c=1')).toBe('login=ada; node=1; a="x=="; b=1; c=1');
  const gone = ['b=1; Max-Age=0', 'c=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT'];
  expect(await after('node=2', ...gone, 'nameless', 'd=é')).toBe('login=ada; a="x=="; node=2');
});

it('drops the cookies of a lost session', async () => {
  const { server, connection, after } = await setting({ sessions: true });
  await after('node=1');
  server.forgetSessions();
  await call(connection);
  expect(server.calls.at(-1)!.headers.cookie).toBeUndefined();
});

it.each([{}, { transport: 'stateless-http' }] as const)('keeps none where all callers share (%j)', async (script) => {
  expect(await (await setting(script)).after('user=ada')).toBeUndefined();
});

it('keeps a bounded number', async () => {
  const { after } = await setting({ sessions: true });
  expect((await after(...[...Array(80).keys()].map((n) => `c${n}=1`)))?.split('; ')).toHaveLength(50);
});

it('takes a session id that is written twice, and follows one that a balancer replaces', async () => {
  const { server, connection } = await rig({
    intercept: ({ method }, response) =>
      void response.setHeader('mcp-session-id', method === 'tools/call' ? 'second' : ['first', 'first']),
  });
  await call(connection);
  await call(connection);
  expect(server.calls.map(({ headers }) => headers['mcp-session-id'])).toEqual(['first', 'second']);
});
