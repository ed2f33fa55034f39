import type { ServerResponse } from 'node:http';
import { stringifyJson, type Json } from '@toolgate/exact-json';

/** Where the answer to one request goes: its own response, or the session's stream in HTTP+SSE. */
export class Reply {
  constructor(
    readonly response: ServerResponse,
    private readonly id: Json | undefined,
    private readonly form: 'json' | 'sse' | 'session-stream',
  ) {}

  send(message: object): void {
    writeEvent(this.response, stringifyJson({ jsonrpc: '2.0', ...message }));
  }

  result(text: string): void {
    this.finish(`"result":${text}`, 200);
  }

  error(code: number, message: string, status = 200, data?: object): void {
    this.finish(`"error":${JSON.stringify({ code, message, data })}`, status);
  }

  private finish(member: string, status: number): void {
    const text = `{"jsonrpc":"2.0","id":${stringifyJson(this.id ?? null)},${member}}`;
    if (!this.response.headersSent && (this.form === 'json' || status !== 200)) {
      this.response.writeHead(status, { 'content-type': 'application/json' }).end(text);
      return;
    }
    writeEvent(this.response, text);
    if (this.form !== 'session-stream') this.response.end();
  }
}

export function openStream(response: ServerResponse): void {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
}

export function writeEvent(response: ServerResponse, data: string, event = 'message'): void {
  openStream(response);
  if (!response.writableEnded) response.write(`event: ${event}\ndata: ${data.replaceAll('\n', '\ndata: ')}\n\n`);
}
