import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { eventually } from '@toolgate/testing';
import { startEmbedded, type Toolgate } from '../harness';
import { calling, openScene, thenEcho } from '../harness/scene';
import { callText, postMcp } from '../mcp/mcp.fixture';

const CALLER_SPAN = 'b7ad6b7169203331';
const traceId = (digit: string) => digit.repeat(32);
const parent = (digit: string) => `00-${traceId(digit)}-${CALLER_SPAN}-01`;

/** Prints the OpenTelemetry packages in the chunks that were loaded, as the process ends. */
const REPORT_LOADED = `import { readFileSync } from 'node:fs';
  import { Session } from 'node:inspector';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => {
    const [session, code] = [new Session(), []];
    session.connect();
    session.on('Debugger.scriptParsed', ({ params: { url } }) => url.startsWith('file:') && code.push(readFileSync(new URL(url))));
    session.post('Debugger.enable');
    console.error('loaded:', ...new Set(code.join().match(/(?<=node_modules.)@opentelemetry.[\\w-]+/g)));
  });`;
const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(REPORT_LOADED)}`;

const flat = (attributes: any[]) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

describe('with a collector', () => {
  let toolgate: Toolgate;
  const spans: any[] = [];
  const collector = createServer(async (request, response) => {
    const { resourceSpans } = (await json(request)) as any;
    for (const { resource, scopeSpans } of request.url === '/v1/traces' ? resourceSpans : []) {
      const service = flat(resource.attributes)['service.name'];
      spans.push(...scopeSpans[0].spans.map((span: any) => ({ ...span, service, attributes: flat(span.attributes) })));
    }
    response.end('{}');
  });
  const trace = (digit: string) => spans.filter((span) => span.traceId === traceId(digit));

  beforeAll(async () => {
    await once(collector.listen(0, '127.0.0.1'), 'listening');
    const OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${(collector.address() as AddressInfo).port}/`;
    // So long that only the shutdown sends anything.
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_BSP_SCHEDULE_DELAY: '600000', NODE_OPTIONS };
    toolgate = await startEmbedded({ env });
  }, 120_000);
  afterAll(async () => {
    await toolgate.stop();
    collector.close();
  });

  it("joins the caller's trace, passes it on, holds no content, and is flushed at shutdown", async () => {
    const { ask, refusal, model, server, tenant } = await openScene(toolgate, {
      script: thenEcho(calling('depot__peek', { note: 'CANARY argument' }), calling('CANARY_name')),
      server: {
        tools: [{ name: 'peek', run: () => ({ isError: true, content: [{ type: 'text', text: 'CANARY' }] }) }],
      },
      source: { headers: { 'x-token': 'CANARY-header' } },
    });
    const messages = [{ role: 'user', content: 'CANARY prompt' }];
    await ask({ messages, user: 'CANARY user', headers: { traceparent: parent('1') } });
    const meta = `,"_meta":{"traceparent":"${parent('2')}"}`;
    await postMcp(`${toolgate.gateways[0].url}/mcp/depot?CANARY`, tenant.key, callText('peek', '{}', meta));
    const [firstRound] = model.requests;
    model.setScript([{ status: 400, error: 'CANARY error' }]);
    await refusal({ tools: undefined, headers: { traceparent: parent('3') } });
    await refusal({ tools: undefined, headers: { traceparent: 'CANARY' } });
    expect(spans).toEqual([]);
    await toolgate.gateways[0].process.stop();

    const request = trace('1').at(-1);
    const child = { parentSpanId: request.spanId, kind: 3 };
    const round = {
      ...child,
      name: 'chat scripted',
      attributes: { 'gen_ai.provider.name': 'openai', 'gen_ai.usage.input_tokens': 10 },
    };
    expect(trace('1')).toMatchObject([
      round,
      {
        ...child,
        name: 'tools/call peek',
        status: { code: 2 },
        attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'peek', 'error.type': 'tool_error' },
      },
      round,
      { ...child, name: 'tools/call', attributes: { 'toolgate.decision': 'denied' } },
      round,
      {
        name: 'POST /v1/chat/completions',
        service: 'toolgate-gateway',
        parentSpanId: CALLER_SPAN,
        attributes: { 'http.response.status_code': 200, 'toolgate.tenant': tenant.name },
      },
    ]);
    const header = ({ traceId, spanId }: any) => `00-${traceId}-${spanId}-01`;
    expect(firstRound!.headers.traceparent).toBe(header(trace('1')[0]));
    expect(server.calls.map(({ meta }) => meta.traceparent)).toEqual([trace('1')[1], trace('2')[0]].map(header));
    expect(trace('2')).toMatchObject([{ name: 'tools/call peek', parentSpanId: CALLER_SPAN }]);
    expect(trace('3')[0]).toMatchObject({ name: 'chat scripted', status: { code: 2 } });
    expect(model.requests[0]!.headers.traceparent).toBe(header(trace('3')[0]));
    expect(model.requests[1]!.headers.traceparent).toMatch(/^00-[\da-f]{32}-[\da-f]{16}-01$/);
    expect(spans).toContainEqual(
      expect.objectContaining({ service: 'toolgate-policy', name: 'PUT /admin/v1/tenants/:tenant/sources/:label' }),
    );
    for (const secret of ['CANARY', 'provider-key', tenant.key]) expect(JSON.stringify(spans)).not.toContain(secret);
    expect(toolgate.logs()).toContain(`"trace_id":"${traceId('1')}"`);
    await eventually(() => expect(toolgate.logs()).toMatch(/^loaded:.*sdk-trace/m));
  });
});

it('neither loads the SDK nor passes a trace on without an endpoint', async () => {
  const toolgate = await startEmbedded({ env: { NODE_OPTIONS } });
  try {
    const { ask, model, server } = await openScene(toolgate);
    await ask({ headers: { traceparent: parent('1') } });
    expect([model.requests[0]!.headers.traceparent, server.calls[0]!.meta.traceparent]).toEqual([undefined, undefined]);
    await toolgate.gateways[0].process.stop();
    // prom-client asks for the API, which does nothing by itself.
    await eventually(() => expect(toolgate.logs()).toMatch(/^loaded: @opentelemetry.api$/m));
  } finally {
    await toolgate.stop();
  }
}, 120_000);
