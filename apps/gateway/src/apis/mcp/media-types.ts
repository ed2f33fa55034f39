import { isUtf8 } from 'node:buffer';
import { INVALID_REQUEST } from '@modelcontextprotocol/server';
import { ToolgateError } from '@toolgate/contracts';
import type { HttpExchange } from '../../http/http-exchange';
import { RpcError } from './rpc-errors';

/** The forms in which a client takes its answer. */
export interface Accepted {
  readonly json: boolean;
  /** `wildcard`: it did not rule a stream out, but may well be unable to read one. */
  readonly stream: 'named' | 'wildcard' | 'no';
}

/** MCP wants a client to name both forms. Many name one, or leave their HTTP library's default. */
export function readAccepted(accept = '*/*'): Accepted {
  const ranges = accept.toLowerCase().split(',');
  const refused = new Map(ranges.map((range) => [range.split(';', 1)[0]?.trim(), /;\s*q=0(\.0*)?\s*$/.test(range)]));
  const takes = (...types: string[]): boolean => refused.get(types.find((type) => refused.has(type))) === false;
  const json = takes('application/json', 'application/*', '*/*');
  if (takes('text/event-stream')) return { json, stream: 'named' };
  if (takes('text/event-stream', 'text/*', '*/*')) return { json, stream: 'wildcard' };
  if (json) return { json, stream: 'no' };
  throw new RpcError(INVALID_REQUEST, 'Accept application/json, text/event-stream or both.', 406);
}

/**
 * The body is JSON whatever its media type, since `curl -d` and `fetch` choose one of their own. Some Java and
 * PowerShell clients write it in the charset that they name.
 */
export function readBodyText(exchange: HttpExchange): string {
  const text = exchange.readText();
  const charset = /charset="?([\w-]+)/i.exec(exchange.header('content-type') ?? '')?.[1]?.toLowerCase();
  if (!charset || charset === 'utf-8' || (!charset.startsWith('utf-16') && isUtf8(exchange.bytes))) return text;
  try {
    return new TextDecoder(charset).decode(exchange.bytes);
  } catch {
    throw new ToolgateError('unsupported_media_type', 'The charset of the body is not known. Send UTF-8.');
  }
}
