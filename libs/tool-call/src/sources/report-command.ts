import { McpFailure, type Target } from '@toolgate/mcp-transport';
import type { ToolRuntime } from '../context/tool-runtime';
import { reportCatalog } from './report-catalog';

/** Lists a local command's tools for the policy app, which cannot start it. */
export async function reportCommand(
  runtime: ToolRuntime,
  tenant: string,
  label: string,
  command: string,
): Promise<void> {
  const target: Target = { tenant, kind: 'stdio', command };
  try {
    const catalog = await runtime.discovery.list(target, { generation: 0, ttlSeconds: 0 });
    await reportCatalog(runtime, label, { target, catalog, personal: false });
  } catch (error) {
    if (!(error instanceof McpFailure)) throw error;
    await runtime.feed.reportCatalog({ tenant, label, tools: [], error: error.message });
  }
}
