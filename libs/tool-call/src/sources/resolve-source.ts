import { invalidField, memoize, ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import type { Policy } from '../context/principal';
import { fieldOf, type SourceRequest } from './source-request';

/** The registered source that a request names, or null for an inline one. Throws if the request may not name it. */
export function resolveSource({ snapshot, key }: Policy, request: SourceRequest): SourcePolicy | null {
  const { label } = request;
  if (request.url === undefined) {
    const named = snapshot.sources.find((source) => source.label === label);
    if (!named)
      throw invalidField(fieldOf(request, 'server_url'), `required, since '${label}' is not a registered source`);
    if (named.command !== null && request.headers) {
      throw invalidField(
        fieldOf(request, 'headers'),
        `'${label}' is a local command, which takes no headers or authorization`,
      );
    }
    return named;
  }

  const wanted = addressOf(request.url);
  const neighbours = snapshot.sources.filter((source) => registeredAddress(source)?.origin === wanted.origin);
  const same = neighbours.filter((source) => registeredAddress(source)?.resource === wanted.resource);
  const match = same.length === 1 ? same[0] : same.find((source) => source.label === label);
  if (match) return match;
  if (same.length > 1) {
    throw invalidField(
      fieldOf(request, 'server_label'),
      'several registered sources have this URL; use the label of one',
    );
  }
  if (neighbours.length > 0) {
    throw denied(
      request,
      "its URL is on the origin of a registered source but is not that source's URL. Name the source by its label alone, or register this URL under the tenant's 'sources'",
    );
  }
  if (key.tools !== null) {
    throw denied(
      request,
      "a key with 'tools' patterns may use only registered sources. Register this URL, or use a key whose 'tools' is null",
    );
  }
  return null;
}

function denied(request: SourceRequest, why: string): ToolgateError {
  return new ToolgateError('source_denied', `MCP server '${request.label}' is denied: ${why}.`, {
    param: fieldOf(request, 'server_url'),
  });
}

interface Address {
  origin: string;
  resource: string;
}

/** User-info, a fragment and a host's final dot do not make it another server. */
function addressOf(text: string): Address {
  const url = new URL(text);
  return {
    origin: `${url.protocol}//${url.hostname.replace(/\.$/, '')}:${url.port}`,
    resource: url.pathname + url.search,
  };
}

const registeredAddress = memoize(({ url }: SourcePolicy) => (url === null ? null : addressOf(url)));
