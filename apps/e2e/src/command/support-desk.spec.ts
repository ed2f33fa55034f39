import { createHash } from 'node:crypto';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { startSupportDesk, type SupportDesk } from '@toolgate/support-desk';
import Fastify from 'fastify';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

const keys = await generateKeyPair('ES256');
const otherKeys = await generateKeyPair('ES256');
const jwks = Fastify({ forceCloseConnections: true }).get('/', async () => ({
  keys: [await exportJWK(keys.publicKey)],
}));
const refund = { payment_id: 'pay_1001', amount: 4200 };

let jwksUrl: string;
beforeAll(async () => void (jwksUrl = await jwks.listen({ host: '127.0.0.1', port: 0 })));
afterAll(() => jwks.close());

describe.each(['Streamable HTTP', 'HTTP+SSE'])('the support desk over %s', (transport) => {
  let desk: SupportDesk;
  let client: Client;

  beforeEach(async () => {
    desk = await startSupportDesk({ trust: { issuer: 'urn:toolgate:acme', jwksUrl: () => jwksUrl } });
    client = new Client({ name: 'test', version: '1' });
    await client.connect(
      transport === 'HTTP+SSE'
        ? new SSEClientTransport(new URL(desk.sseUrl))
        : new StreamableHTTPClientTransport(new URL(desk.url)),
    );
  });
  afterEach(() => client.close().then(desk.close));

  async function callRefund(claims: object = {}, key = keys.privateKey) {
    const assertion = await new SignJWT({
      iss: 'urn:toolgate:acme',
      aud: desk.url,
      exp: Math.floor(Date.now() / 1000) + 60,
      tool: 'issue_refund',
      arguments_sha256: createHash('sha256').update('{"amount":4200,"payment_id":"pay_1001"}').digest('hex'),
      call_id: 'call_1',
      approver: 'finance',
      ...claims,
    })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(key);
    return client.callTool({ name: 'issue_refund', arguments: refund, _meta: { 'toolgate/assertion': assertion } });
  }

  it('lists its three tools', async () => {
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(['lookup_customer_by_email', 'create_support_ticket', 'issue_refund', 'read_ticket']);
  });

  it('makes one refund for each call id, and no more than was paid', async () => {
    const [first, again] = await Promise.all([callRefund(), callRefund()]);
    expect(again).toEqual(first);
    await callRefund({ call_id: 'call_2' });
    expect(await callRefund({ call_id: 'call_3' })).toMatchObject({ isError: true });
    expect(desk.ledger.refunds).toEqual([
      { id: 'refund_1', call_id: 'call_1', approver: 'finance', ...refund },
      { id: 'refund_2', call_id: 'call_2', approver: 'finance', ...refund },
    ]);
  });

  it('refuses a refund unless the gateway signed it, as it is, with an approver', async () => {
    const refusals = {
      approver: await callRefund({ approver: null }),
      '"iss"': await callRefund({ iss: 'urn:toolgate:other' }),
      '"aud"': await callRefund({ aud: 'https://other.example/mcp' }),
      '"exp"': await callRefund({ exp: 1 }),
      'another tool': await callRefund({ tool: 'lookup_customer_by_email' }),
      'other arguments': await callRefund({ arguments_sha256: '0'.repeat(64) }),
      signature: await callRefund({}, otherKeys.privateKey),
      'no assertion': await client.callTool({ name: 'issue_refund', arguments: refund }),
    };
    for (const [cause, result] of Object.entries(refusals)) {
      expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(cause) }] });
    }
    expect(desk.ledger.refunds).toEqual([]);
  });
});
