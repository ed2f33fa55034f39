import type { Tenant } from '../harness/admin';
import type { Toolgate } from '../harness/toolgate';

/** The text of a call's result, through `/mcp`. */
export async function callTool(toolgate: Toolgate, tenant: Tenant, label: string, name: string, args: unknown) {
  const response = await fetch(`${toolgate.gateways[0].url}/mcp/${label}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${tenant.key}`, 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
  });
  const { result, error }: any = await response.json();
  return (result?.content.map(({ text }: any) => text).join('\n') ?? error.message) as string;
}
