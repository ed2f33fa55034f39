import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { isJSONRPCRequest, type JSONRPCMessage, type JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { Deadline } from './deadline';
import { McpFailure } from './mcp-failure';
import type { Wire } from './wire';

const REPLY_TIMEOUT_MS = 5000;
/** A server that floods us with requests gets no flood of replies. */
const MAX_OPEN_REPLIES = 16;

/** Puts the SDK's `Client` on a wire, where it makes the handshake, answers pings and refuses other requests. */
export class SdkTransport implements Transport {
  onmessage?: Transport['onmessage'];
  private openReplies = 0;

  /** @param roundTrip Sends `initialize`, the client's only request, and resolves with its result. */
  constructor(
    private readonly wire: Wire,
    private readonly handshake: Deadline,
    private readonly roundTrip: (request: JSONRPCRequest) => Promise<JsonObject>,
  ) {}

  async send(message: JSONRPCMessage): Promise<void> {
    const text = stringifyJson(message);
    if (!('method' in message)) {
      await this.wire.post(text, new Deadline('handshake', REPLY_TIMEOUT_MS)).finally(() => this.openReplies--);
    } else if ('id' in message) {
      const result = await this.roundTrip(message);
      this.onmessage?.({ jsonrpc: '2.0', id: message.id, result });
    } else {
      // Some servers answer `notifications/initialized` with an error, and work all the same.
      await this.wire.post(text, this.handshake).catch((error: unknown) => {
        if (!(error instanceof McpFailure) || error.kind !== 'http' || error.code === undefined) throw error;
      });
    }
  }

  /** Hands the client a request from the server. */
  deliver({ id, method }: JsonObject): void {
    const request = { jsonrpc: '2.0', id, method };
    if (this.openReplies >= MAX_OPEN_REPLIES || !isJSONRPCRequest(request)) return;
    this.openReplies++;
    this.onmessage?.(request);
  }

  setProtocolVersion(version: string): void {
    this.wire.setProtocolVersion?.(version);
  }

  /** The session opens and closes the wire. */
  async start(): Promise<void> {}

  async close(): Promise<void> {}
}
