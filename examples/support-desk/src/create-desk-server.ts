import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { deskTools, type Ledger } from './desk-tools';
import { verifyCall, type Expected } from './verify-call';

const tools: Tool[] = [...deskTools].map(([name, { description, input, annotations }]) => ({
  name,
  description,
  inputSchema: z.toJSONSchema(input) as Tool['inputSchema'],
  annotations,
}));

/**
 * The SDK's low-level `Server`, since the assertion covers the arguments as they were sent, and `McpServer` hands a
 * tool only what its schema made of them.
 */
export function createDeskServer(ledger: Ledger, expected: Expected | null): Server {
  const server = new Server({ name: 'support-desk', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }): Promise<CallToolResult> => {
    const tool = deskTools.get(params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `Unknown tool: ${params.name}`);
    try {
      const context = expected && (await verifyCall(params, expected).catch(refuse));
      return { content: [{ type: 'text', text: JSON.stringify(tool.run(params.arguments ?? {}, context, ledger)) }] };
    } catch (error) {
      const text = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
      return { content: [{ type: 'text', text }], isError: true };
    }
  });
  return server;
}

function refuse(reason: Error): never {
  throw new Error(`Refused: the call cannot be verified: ${reason.message}.`);
}
