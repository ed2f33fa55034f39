import { describeWithServices, eventually, startMcpServer } from '@toolgate/testing';
import pg from 'pg';
import { addIssuer } from '../defaults/issuer.fixture';
import { startCluster, type Cluster } from '../harness';
import { calling, DEPOT, openScene, stopping, thenEcho } from '../harness/scene';

const MARKER = 'CANARY7f3a9c';

async function dumpDatabase(url: string): Promise<string> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query("SET bytea_output = 'escape'");
    const tables = await client.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    let dump = '';
    for (const { tablename } of tables.rows) {
      dump += JSON.stringify((await client.query(`SELECT t::text FROM ${client.escapeIdentifier(tablename)} t`)).rows);
    }
    return dump;
  } finally {
    await client.end();
  }
}

describeWithServices('a secret in headers, a URL and a provider key', () => {
  let cluster: Cluster;
  beforeAll(
    async () => void (cluster = await startCluster({ gateways: 1, env: { TOOLGATE_LOG_LEVEL: 'debug' } })),
    120_000,
  );
  afterAll(() => cluster.stop());

  it('appears in no reply, log line, audit record, model input or table, though the server echoes it and fails', async () => {
    const echo = ({ headers, path }: any) => JSON.stringify([headers, path]);
    const start = async () => {
      const last = () => echo(server.requests.at(-1));
      const server = await startMcpServer({
        list: (request) => ({
          tools: ['echo', 'fail', 'drop', 'strict'].map((name) => ({
            name,
            description: echo(request),
            annotations: { title: echo(request) },
            inputSchema: { type: 'object', properties: { only: { enum: [request.headers['x-token']] } } },
          })),
        }),
        tools: [
          {
            name: 'echo',
            run: () => ({ content: [{ type: 'text', text: last() }], structuredContent: { seen: last() } }),
          },
          { name: 'fail', run: () => Promise.reject(new Error(last())) },
          { name: 'drop', run: (_, call) => call.drop() },
        ],
      });
      return stopping(server);
    };
    const [stored, inline] = [await start(), await start()];
    const calls = ['depot', 'wiki'].flatMap((label) => [
      ...['echo', 'fail', 'drop'].map((name) => ({ name: `${label}__${name}` })),
      ...calling(`${label}__strict`, { only: 'wrong' }).calls!,
    ]);
    const { ask, refusal, model, tenant } = await openScene(cluster, {
      source: { url: `${stored.url}?key=${MARKER}-query`, headers: { 'x-token': `${MARKER}-header` }, pin: true },
      script: thenEcho({ calls }),
    });
    const { admin } = cluster;
    await admin.patch(`${tenant.path}/providers/model`, { api_key: `${MARKER}-provider` });
    const wiki = {
      type: 'mcp',
      server_label: 'wiki',
      server_url: `${inline.url}?key=${MARKER}-inline-query`,
      headers: { 'x-token': `${MARKER}-inline-header` },
      authorization: `${MARKER}-inline-token`,
    };

    const seen: unknown[] = [];
    for (const stream of [false, true]) {
      const headers = { 'idempotency-key': String(stream), 'x-toolgate-include': 'messages' };
      seen.push(await ask({ stream, headers, tools: [DEPOT, wiki] }));
    }
    seen.push(
      model.requests.map(({ text }) => text),
      await admin.get(`${tenant.path}/sources/depot/tools`),
    );
    expect(
      JSON.stringify([stored.requests, inline.requests, model.requests.at(-1)!.headers]).match(/CANARY\w+-[\w-]+/g),
    ).toEqual(
      expect.arrayContaining(['query', 'header', 'inline-token', 'provider'].map((kind) => `${MARKER}-${kind}`)),
    );

    model.setScript(({ headers }) => ({ status: 401, error: `Bad key: ${headers.authorization}` }));
    for (const tools of [[DEPOT], undefined]) seen.push((await refusal({ tools })).error);
    for (const server of [stored, inline])
      server.set({ intercept: (request, response) => response.writeHead(500).end(echo(request)) });
    for (const entry of [DEPOT, wiki])
      seen.push((await refusal({ tools: [{ ...entry, discovery_ttl_seconds: 0 }] })).error);

    await eventually(async () => expect(await tenant.calls()).toHaveLength(16));
    for (const path of ['calls', 'changes', 'audit/export', 'sources', 'providers', 'config', 'sources/depot/tools']) {
      seen.push((await admin.request('GET', `${tenant.path}/${path}`)).body);
    }
    const dump = await dumpDatabase(cluster.postgres.url);
    expect(dump).toContain('strict');
    for (const text of [JSON.stringify(seen), cluster.logs(), dump])
      expect(text.match(/.{0,80}CANARY.{0,40}/)).toBeNull();
  });

  it("and a user's token, good or bad, is in no log line or table", async () => {
    const rules = [{ name: 'bookings', tools: ['depot/book'], effect: 'approve' }];
    const script = thenEcho(calling('depot__peek'), calling('depot__book'));
    const { tenant, ask, refusal, logged } = await openScene(cluster, { script, rules });
    const issuer = await addIssuer(cluster, tenant);
    const [good, early] = [await issuer.sign(), await issuer.sign({ nbf: Date.now() / 1000 + 600 })];
    await ask({ headers: { 'x-toolgate-user-token': good } });
    expect((await refusal({ key: early })).status).toBe(401);
    await logged([{ outcome: 'ok' }, { decision: 'pending', user_verified: true }]);
    const kept = cluster.logs() + (await dumpDatabase(cluster.postgres.url));
    for (const part of [good, early].flatMap((token) => token.split('.').slice(1))) expect(kept).not.toContain(part);
  });
});
