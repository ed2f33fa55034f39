import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import type { EgressResponse } from '@toolgate/egress';
import type { JsonObject } from '@toolgate/exact-json';
import { bareType } from '../plan/media-types';

const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-ndjson|javascript|x-www-form-urlencoded)$/;

type Head = Pick<EgressResponse, 'status' | 'headers'>;

/** An API's answer as a tool's result. A body is passed on as it is written, so its numbers keep their digits. */
export function toResult({ status, headers }: Head, bytes: Buffer): JsonObject {
  const header = (name: string): string[] =>
    headers[name.toLowerCase()] === undefined ? [] : [`${name}: ${String(headers[name.toLowerCase()])}`];
  const isRedirect = status >= 300 && status < 400 && status !== 304;
  const head =
    status < 300 && bytes.length > 0
      ? []
      : [
          `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim() + (isRedirect ? ' (redirects are not followed)' : ''),
          ...header('Location'),
          ...header('Retry-After'),
        ];
  const text = (lines: string[]): JsonObject[] => (lines.length > 0 ? [{ type: 'text', text: lines.join('\n') }] : []);
  const body = bytes.length > 0 ? [bodyBlock(bytes, String(headers['content-type'] ?? ''))] : [];
  // A 303 is how some APIs say that a write succeeded.
  const isError = status >= 300 && status !== 303 && status !== 304;
  // `Link` tells of further pages. It is a block of its own, so that the body stays whole JSON.
  return { content: [...text(head), ...body, ...text(header('Link'))], ...(isError && { isError }) };
}

function bodyBlock(bytes: Buffer, contentType: string): JsonObject {
  const mimeType = bareType(contentType);
  const [kind] = mimeType.split('/');
  if (!TEXT_TYPE.test(mimeType) && (kind === 'image' || kind === 'audio')) {
    return { type: kind, data: bytes.toString('base64'), mimeType };
  }
  if (mimeType !== 'application/pdf' && isUtf8(bytes) && !bytes.includes(0)) {
    return { type: 'text', text: new TextDecoder().decode(bytes) };
  }
  // Cleaning decodes a text in another charset, and masks what it holds.
  const resource = { uri: 'response:body', mimeType: contentType || 'application/octet-stream' };
  return { type: 'resource', resource: { ...resource, blob: bytes.toString('base64') } };
}
