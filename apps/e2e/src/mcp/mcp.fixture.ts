import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as FirstTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { stopping } from '../harness/scene';

export const GENERATIONS = ['SDK 1', 'SDK 2 with a handshake', 'SDK 2 on 2026-07-28'] as const;
export type Generation = (typeof GENERATIONS)[number];

export interface McpClient {
  instructions(): string | undefined;
  list(): Promise<any>;
  names(): Promise<string[]>;
  call(name: string, args?: object, options?: object): Promise<any>;
}

/** An unmodified client, which is closed when the test ends. */
export async function connectMcp(
  generation: Generation,
  url: string,
  key: string,
  headers: Record<string, string> = {},
): Promise<McpClient> {
  const info = { name: 'test', version: '1' };
  const options = { requestInit: { headers: { authorization: `Bearer ${key}`, ...headers } } };
  const first = generation === 'SDK 1';
  const versionNegotiation = generation === 'SDK 2 on 2026-07-28' ? { mode: 'auto' as const } : undefined;
  const client: any = first ? new FirstClient(info) : new Client(info, { versionNegotiation });
  await client.connect(new (first ? FirstTransport : StreamableHTTPClientTransport)(new URL(url), options));
  stopping({ stop: () => client.close() });
  return {
    instructions: () => client.getInstructions(),
    list: () => client.listTools(),
    names: async () => (await client.listTools()).tools.map(({ name }: any) => name),
    call: (name, args = {}, given) =>
      client.callTool({ name, arguments: args }, ...(first ? [undefined, given] : [given])),
  };
}

export interface RawReply {
  status: number;
  headers: Record<string, any>;
  text: string;
  /** The last JSON-RPC message, if any. */
  body: any;
}

/** Sends these bytes and headers, `Host` included, as they are. A header that is undefined is left out. */
export function postMcp(
  url: string,
  key: string,
  body: string | object,
  { method = 'POST', signal, ...given }: Record<string, any> = {},
): Promise<RawReply> {
  const all = {
    authorization: `Bearer ${key}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    ...given,
  };
  const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return new Promise((resolve, reject) => {
    request(url, { method, headers, signal, agent: false }, (response) => {
      text(response).then((written) => {
        const last = [...written.matchAll(/^(?:data: )?([[{].*)$/gm)].at(-1)?.[1];
        const { statusCode, headers } = response;
        resolve({ status: statusCode!, headers, text: written, body: last && JSON.parse(last) });
      }, reject);
    })
      .on('error', reject)
      .end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
}

export const LIST = { jsonrpc: '2.0', id: 1, method: 'tools/list' };

export const callText = (name: string, argumentsText = '{}', more = '') =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${argumentsText}${more}}}`;

export const textOf = (result: any): string => result.content.map((block: any) => block.text).join('\n');
