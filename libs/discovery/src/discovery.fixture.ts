import { Egress } from '@toolgate/egress';
import { Connections, type HttpTarget, type Target } from '@toolgate/mcp-transport';
import { cleanUpAfterEach, startMcpServer, type McpScript } from '@toolgate/testing';
import { Discovery, type DiscoveryOptions, type Freshness } from './discovery';

const allow = { entries: ['127.0.0.1'], setting: 'egress' } as const;

export const afterTest = cleanUpAfterEach();

export const tool = (name: string, fields = {}) => ({ name, inputSchema: { type: 'object' }, ...fields });

export function discoveryOf(url: string, options: Partial<DiscoveryOptions> = {}) {
  const egress = new Egress();
  const connections = new Connections({ egress, maxResultBytes: 2 ** 24, connectTimeoutMs: 30_000 });
  afterTest(() => connections.close().then(() => egress.close()));
  const discovery = new Discovery({ connections, timeoutMs: 30_000, maxTools: 2000, ...options });
  const target: HttpTarget = {
    tenant: 'acme',
    kind: 'http',
    url,
    headers: {},
    allow,
    transport: 'auto',
    sseMessagePath: null,
  };
  const list = (freshness: Partial<Freshness> = {}, changes: Partial<HttpTarget> = {}) =>
    discovery.list({ ...target, ...changes } as Target, { generation: 1, ttlSeconds: null, ...freshness });
  const names = async (...args: Parameters<typeof list>) => (await list(...args)).tools.map(({ name }) => name);
  return { connections, target, list, names };
}

/** A scripted server, whose default tool is `a`, and discovery of it. */
export async function rig(script: McpScript = {}, options: Partial<DiscoveryOptions> = {}) {
  const server = await startMcpServer({ tools: [tool('a')], ...script });
  afterTest(() => server.stop());
  return { server, ...discoveryOf(server.url, options) };
}
