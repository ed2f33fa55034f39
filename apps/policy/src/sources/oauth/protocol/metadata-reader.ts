import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/client';
import { type Allowance, type Egress, EgressError } from '@toolgate/egress';
import { jsonObjectIn } from './answer-fields';
import { oauthProblem } from './oauth-failure';

export const OAUTH_LIMITS = { timeoutMs: 10_000, maxBytes: 256 * 1024 };

/** The JSON objects that are at these URLs, in order, each fetched when it is asked for. */
export type MetadataReader = (urls: readonly string[]) => AsyncGenerator<Record<string, unknown>>;

/**
 * Sites answer an unknown path with any error, a web page or a redirect to a login page, so all of those count as
 * absent. If the caller takes none of the documents and one URL was unavailable, that failure is thrown.
 */
export function metadataReader(egress: Egress, allow: Allowance): MetadataReader {
  const fetchFn = egress.fetchFor(allow, { ...OAUTH_LIMITS, followMoved: true });
  const headers = { accept: 'application/json', 'mcp-protocol-version': LATEST_PROTOCOL_VERSION };
  return async function* (urls) {
    let failure: Error | undefined;
    for (const url of new Set(urls)) {
      const response = await fetchFn(url, { headers }).catch((error: unknown) => {
        if (error instanceof EgressError && ['redirect', 'too_large'].includes(error.kind)) return null;
        throw error;
      });
      if (response?.status === 429 || response?.status === 503) {
        failure = oauthProblem(`${new URL(url).host} answered a request for metadata with HTTP ${response.status}`);
      }
      const document = response?.ok ? jsonObjectIn(await response.text()) : null;
      if (document) yield document;
    }
    if (failure) throw failure;
  };
}

export const withoutFinalSlash = (url: string): string => url.replace(/\/$/, '');
