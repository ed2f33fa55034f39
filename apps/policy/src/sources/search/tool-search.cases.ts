import { startMcpServer } from '@toolgate/testing';
import { sharedTestPolicy, type TestPolicy } from '../../app/policy.fixture';

const TOOLS = [
  { name: 'refund', description: 'Pays money back to a customer.' },
  { name: 'lookup', description: 'Finds a customer.' },
];

export default function (): void {
  let policy: TestPolicy;
  let server: Awaited<ReturnType<typeof startMcpServer>>;
  let path: string;

  beforeEach(async () => {
    [policy, server] = await Promise.all([sharedTestPolicy(), startMcpServer({ tools: TOOLS })]);
    path = `/tenants/${await policy.tenant()}`;
    await policy.admin('PUT', `${path}/sources/desk`, { url: server.url, defer_loading: true });
  });
  afterEach(() => server.stop());

  const search = (query: string) => policy.admin('GET', `${path}/tools?${query}`);
  const names = async (query = 'query=customers') => (await search(query)).body.data.map(({ name }: any) => name);

  test('finds tools, best first, and lists a source only once', async () => {
    const found = { source: 'desk', ...TOOLS[0], defer_loading: true };
    expect((await search('query=paying+a+customer&limit=1')).body).toEqual({ data: [found], warnings: [] });
    const asked = server.requests.length;
    expect([await names(), await names('query=weather')]).toEqual([['lookup', 'refund'], []]);
    expect(server.requests).toHaveLength(asked);
  });

  test('follows the rules, the source and its pins', async () => {
    await names();
    await policy.admin('PUT', `${path}/rules`, { rules: [{ name: 'no', tools: ['desk/refund'], effect: 'deny' }] });
    expect(await names()).toEqual(['lookup']);

    await policy.admin('PATCH', `${path}/sources/desk`, { pin: true });
    server.setTools([...TOOLS, { name: 'customer' }]);
    await policy.admin('POST', `${path}/sources/desk/refresh`);
    const { data } = (await policy.admin('GET', `${path}/sources/desk/tools`)).body;
    expect(await names()).toEqual(['lookup']);
    await policy.admin('POST', `${path}/sources/desk/accept`, { fingerprints: [data[0].fingerprint] });
    expect(await names()).toEqual(['customer', 'lookup']);

    await policy.admin('DELETE', `${path}/sources/desk`);
    expect(await names()).toEqual([]);
  });

  test('searches the others when a source is down, and says so', async () => {
    const down = await startMcpServer({ status: 503 });
    await policy.admin('PUT', `${path}/sources/down`, { url: down.url });
    const { body } = await search('query=refund').finally(() => down.stop());
    expect(body).toMatchObject({ data: [{ name: 'refund' }], warnings: [expect.stringMatching(/'down'.*503/)] });
  });

  test('refuses a query that it cannot answer', async () => {
    for (const query of ['', 'query=+', 'query=a&query=b', 'query=a&limit=0', 'query=a&limit=101', 'query=a&q=b']) {
      expect([query, (await search(query)).status]).toEqual([query, 400]);
    }
    expect((await policy.admin('GET', '/tenants/nobody/tools?query=a')).status).toBe(404);
  });
}
