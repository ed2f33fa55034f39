import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { McpScript, ScriptedMcpServer } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { openScene, stopping, type SceneSetup } from '../harness/scene';
import { postMcp } from '../mcp/mcp.fixture';

export const REVISIONS = ['2025-11-25', '2026-07-28'] as const;
export const MENU = 'file:///docs/menu.txt';
export const PAYROLL = 'file:///secret/payroll.txt';

const ITEMS: McpScript = {
  resources: [
    { uri: MENU, mimeType: 'text/plain', text: 'Soup.' },
    { uri: PAYROLL, text: 'Salaries.' },
  ],
  templates: ['file:///{+path}'],
  prompts: [{ name: 'greet', arguments: [{ name: 'who' }] }, { name: 'fire' }],
  complete: ['docs/menu.txt', 'secret/payroll.txt'],
};

/** A scene whose source has two resources, a template and two prompts. */
export async function openItems(toolgate: Toolgate, setup: SceneSetup = {}) {
  const scene = await openScene(toolgate, { ...setup, server: { ...ITEMS, ...setup.server } });
  const { url } = toolgate.gateways[0];
  return {
    ...scene,
    /** The `result` or the `error` of one request under a revision with a handshake. */
    async rpc(method: string, params: object = {}, { path = '/mcp/depot', ...headers }: Record<string, string> = {}) {
      const { body } = await postMcp(url + path, scene.tenant.key, { jsonrpc: '2.0', id: 1, method, params }, headers);
      return body.result ?? body.error;
    },
    /** The official client. `heard` collects the notices that it is sent, as `METHOD` or `METHOD URI`. */
    async connect(revision: (typeof REVISIONS)[number], path = '/mcp', fetch?: typeof globalThis.fetch) {
      const versionNegotiation = revision === '2026-07-28' ? { mode: 'auto' as const } : undefined;
      const client: any = new Client({ name: 'test', version: '1' }, { versionNegotiation });
      const heard: string[] = [];
      client.fallbackNotificationHandler = async ({ method, params }: any) =>
        void heard.push(`${method.replace('notifications/', '')} ${params?.uri ?? ''}`.trim());
      const requestInit = { headers: { authorization: `Bearer ${scene.tenant.key}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL(url + path), { requestInit, fetch }));
      stopping({ stop: () => client.close() });
      return { client, heard };
    },
  };
}

/** The requests about one resource or prompt that a server has received. */
export const itemRequests = ({ requests }: ScriptedMcpServer) =>
  requests.filter(({ method }) => /^(resources\/(read|subscribe)|prompts\/get|completion\/)/.test(method));
