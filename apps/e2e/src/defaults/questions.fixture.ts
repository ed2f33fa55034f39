import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Plane, Toolgate } from '../harness';
import { askingServer, form, type AskingTool, type Era } from '../harness/asking-server';
import { calling, openScene, stopping, thenEcho, type SceneSetup } from '../harness/scene';
import { postMcp } from '../mcp/mcp.fixture';

export const SEAT = form('Which seat?', { seat: { type: 'string' }, meal: { type: 'boolean', default: true } }, [
  'seat',
]);
export const WINDOW = { action: 'accept', content: { seat: '12A' } };
export const BOOKED = 'accept {"meal":true,"seat":"12A"}';
export const ELICITS = { 'x-toolgate-elicitation': 'form, url' };
export const HOLD = { name: 'bookings', tools: ['depot/book'], effect: 'approve' };

export const told = ({ action, content }: any): string => `${action} ${JSON.stringify(content) ?? ''}`.trim();

const TOOLS: Record<string, AskingTool> = {
  book: async (ask) => told((await ask({ seat: SEAT })).seat),
  peek: async () => 'peek ok',
};

/** A scene whose source `depot` speaks `era`, and whose tool `book` asks for a seat. */
export async function openAsking(toolgate: Toolgate, era: Era, setup: SceneSetup & { asking?: typeof TOOLS } = {}) {
  const { asking, ...rest } = setup;
  const server = askingServer(era, { ...TOOLS, ...asking });
  const scene = await openScene(toolgate, { script: thenEcho(calling('depot__book')), ...rest, server });
  const { key } = scene.tenant;
  const [first] = toolgate.gateways;

  async function app(method: string, path: string, body?: object, gateway: Plane = first) {
    const headers = { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await fetch(`${gateway.url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, body: (await response.json()) as any };
  }

  return {
    ...scene,
    app,
    answer: (id: string, body: object = WINDOW, gateway?: Plane) =>
      app('POST', `questions/${id}/answer`, body, gateway),
    /** How often the source was asked to begin a call. */
    begun: () => scene.server.calls.filter(({ params }) => !params.inputResponses).length,

    /** The official client, whose user gives these answers. */
    async connect(client: Era, answer: (params: any) => any, headers = {}) {
      const versionNegotiation = client === '2026-07-28' ? { mode: 'auto' as const } : undefined;
      const capabilities = { elicitation: { form: {}, url: {} } };
      const mcp = new Client({ name: 'test', version: '1' }, { capabilities, versionNegotiation });
      mcp.setRequestHandler('elicitation/create', async ({ params }: any) => answer(params));
      const requestInit = { headers: { authorization: `Bearer ${key}`, ...headers } };
      await mcp.connect(new StreamableHTTPClientTransport(new URL(`${first.url}/mcp/depot`), { requestInit }));
      stopping({ stop: () => mcp.close() });
      return mcp;
    },

    /** One request of 2026-07-28. */
    async rpc(method: string, params: any, options: any = {}) {
      const { capabilities = { elicitation: {} }, gateway = first, ...headers } = options;
      const _meta = {
        'io.modelcontextprotocol/protocolVersion': '2026-07-28',
        'io.modelcontextprotocol/clientCapabilities': capabilities,
      };
      const message = { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } };
      const name = params.name ?? params.taskId;
      const mirrored = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, 'mcp-name': name };
      return (await postMcp(`${gateway.url}/mcp/depot`, key, message, { ...mirrored, ...headers })).body;
    },
  };
}
