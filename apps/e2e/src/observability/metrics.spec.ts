import { describeWithServices, eventually } from '@toolgate/testing';
import { startCluster, startEmbedded, type Cluster, type Toolgate } from '../harness';
import { calling, gate, openScene, thenEcho } from '../harness/scene';
import { callText, postMcp } from '../mcp/mcp.fixture';
import { getMetrics, METRICS_TOKEN, scrape } from './scrape.fixture';

const env = { TOOLGATE_METRICS_TOKEN: `newer-token,${METRICS_TOKEN}` };

describe('metrics, embedded', () => {
  let toolgate: Toolgate;
  beforeAll(async () => void (toolgate = await startEmbedded({ env })), 120_000);
  afterAll(() => toolgate.stop());

  it('opens to the metrics and admin tokens, and to no key or member', async () => {
    const tenant = await toolgate.admin.createTenant();
    const member = await toolgate.admin.createMember('Ana', tenant.name, 'operator');
    for (const plane of [toolgate.gateways[0], toolgate.policies[0]]) {
      const tokens = [METRICS_TOKEN, toolgate.admin.token, tenant.key, member.token, ''];
      const replies = await Promise.all(tokens.map((token) => getMetrics(plane, token)));
      expect(replies.map(({ status }) => status)).toEqual([200, 200, 401, 401, 401]);
      expect(replies[0]!.headers.get('content-type')).toMatch(/^text\/plain/);
      expect((await scrape(plane)).value('process_resident_memory_bytes')).toBeGreaterThan(0);
    }
    const headers = { authorization: `Bearer ${METRICS_TOKEN}` };
    expect((await fetch(`${toolgate.policies[0].url}/admin/v1/tenants`, { headers })).status).toBe(401);
  });

  it('counts requests, rounds, tokens, calls and listings, under no name that a tenant chose', async () => {
    const [gateway] = toolgate.gateways;
    const { ask, tenant, model } = await openScene(toolgate, {
      name: 'chosen-tenant',
      script: thenEcho(calling('depot__peek'), calling('chosen-tool')),
    });
    const before = await scrape(gateway);
    await ask({ model: 'chosen-model' });
    await postMcp(`${gateway.url}/mcp/depot`, tenant.key, callText('book'));
    model.setScript([{ text: 'Hello.', usage: { input: 100, output: 20 } }]);
    await ask({ tools: undefined });
    await ask({ tools: undefined, stream: true });
    await (await fetch(`${gateway.url}/chosen-path`)).text();

    await eventually(async () => {
      const after = await scrape(gateway);
      const grown = (name: string, labels?: Record<string, string>) =>
        after.value(`toolgate_${name}`, labels) - before.value(`toolgate_${name}`, labels);
      expect({
        chats: grown('http_requests_total', { route: '/v1/chat/completions', status: '200' }),
        timed: grown('http_request_duration_seconds_count', { route: '/mcp/:label' }),
        unmatched: grown('http_requests_total', { route: 'unmatched', status: '404' }),
        rounds: grown('model_rounds_total', { provider_kind: 'openai', outcome: 'ok' }),
        input: grown('model_tokens_total', { type: 'input' }),
        output: grown('model_tokens_total', { type: 'output' }),
        allowed: grown('tool_calls_total', { decision: 'allowed', outcome: 'ok' }),
        denied: grown('tool_calls_total', { decision: 'denied', outcome: 'not_run' }),
        listings: grown('discovery_listings_total', { outcome: 'ok' }),
      }).toEqual({
        chats: 3,
        timed: 1,
        unmatched: 1,
        rounds: 5,
        input: 230,
        output: 46,
        allowed: 2,
        denied: 1,
        listings: 1,
      });
    });
    const policy = await scrape(toolgate.policies[0]);
    expect(policy.value('toolgate_http_requests_total', { route: '/admin/v1/tenants/:tenant' })).toBeGreaterThan(0);
    expect((await scrape(gateway)).text + policy.text).not.toMatch(/chosen|depot|peek/);
  });

  it.each([false, true])('counts the tokens of a round whose successor fails, with stream %s', async (stream) => {
    const { refusal } = await openScene(toolgate, {
      script: [
        { ...calling('depot__peek'), usage: { input: 70, output: 5 } },
        { status: 400, error: 'Not now.' },
      ],
    });
    const tokens = async () => (await scrape(toolgate.gateways[0])).value('toolgate_model_tokens_total');
    const before = await tokens();
    expect((await refusal({ stream })).message).toContain('Not now.');
    expect((await tokens()) - before).toBe(75);
  });
});

describeWithServices(
  'metrics, clustered',
  () => {
    let cluster: Cluster;
    beforeAll(async () => void (cluster = await startCluster({ gateways: 1, ownServices: true, env })), 120_000);
    afterAll(() => cluster.stop());

    it('shows an ageing snapshot and a growing queue while Postgres is down, and a backlog while Redis is', async () => {
      const [[gateway], [policy]] = [cluster.gateways, cluster.policies];
      const answer = gate();
      const tools = [{ name: 'peek' }, { name: 'slow', run: () => answer.passed }];
      const { ask, tenant, server } = await openScene(cluster, { server: { tools } });
      await ask();
      expect((await getMetrics(gateway, gateway.env.TOOLGATE_INTERNAL_TOKEN)).status).toBe(200);

      const callOnMcp = (name: string) => postMcp(`${gateway.url}/mcp/depot`, tenant.key, callText(name));
      await cluster.postgres.process!.stop();
      await callOnMcp('peek');
      await eventually(async () => {
        const { value } = await scrape(policy);
        expect([value('toolgate_audit_queue_jobs'), value('toolgate_audit_queue_bytes')].map(Math.sign)).toEqual([
          1, 1,
        ]);
        expect((await scrape(gateway)).value('toolgate_snapshot_age_seconds')).toBeGreaterThan(1);
      });

      const call = callOnMcp('slow');
      await eventually(() => expect(server.calls).toHaveLength(3));
      await cluster.redis.process!.kill();
      answer.open();
      await call;
      expect((await scrape(gateway)).value('toolgate_audit_backlog_bytes')).toBeGreaterThan(0);
      expect((await scrape(policy)).text).toMatch(/^toolgate_audit_queue_jobs\S* nan$/im);
    });
  },
  { own: true },
);
