import { documentText, NOT_UTF8 } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { Connections, Deadline, type HttpTarget } from '@toolgate/mcp-transport';
import { DocumentError } from '@toolgate/openapi';
import { takesCredentials } from './openapi-config';

const ACCEPT = 'application/json, application/yaml;q=0.9, */*;q=0.5';

/** The text at `url`, through the egress guard. Throws an `McpFailure` or a `DocumentError`. */
export async function fetchDocument(
  egress: Egress,
  api: HttpTarget,
  url: string,
  { timeoutMs, maxBytes }: { timeoutMs: number; maxBytes: number },
): Promise<string> {
  const target = takesCredentials(url, api.url) ? { ...api, url } : { ...api, url, headers: {}, oauth: undefined };
  const connections = new Connections({ egress, maxResultBytes: maxBytes, connectTimeoutMs: timeoutMs });
  const { link } = connections.httpPeer(target);
  const deadline = new Deadline('listing', timeoutMs);
  const request = { method: 'GET', headers: { accept: ACCEPT }, deadline, cookies: undefined, followMoved: true };
  const response = await link.exchange(request);

  const { status } = response;
  if (status >= 300) {
    response.discard();
    const message = `The URL of the OpenAPI document answered HTTP ${status}.`;
    throw deadline.failure('http', message, 'answered', status, status === 401 || status === 403 ? 'auth' : undefined);
  }
  const chunks: Buffer[] = [];
  await response
    .read((chunk) => void chunks.push(chunk))
    .catch((error: unknown) => {
      throw link.translate(error, deadline, true);
    });
  const text = documentText(Buffer.concat(chunks));
  if (text === null) throw new DocumentError(NOT_UTF8);
  return text;
}
