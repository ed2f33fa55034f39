import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { McpFailure } from './mcp-failure';
import { VERSION_UNSUPPORTED } from './rpc-failure';

const OLDEST_REVISION = '2024-11-05';
const REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', OLDEST_REVISION];
const REVISION_WORDS = /protocol[ _]?version/i;

/**
 * Asks for each revision with a handshake in turn, since some servers refuse one that they do not know where they should
 * name their own. The one that `server` took last time goes first.
 */
export async function offerRevisions<T>(
  server: { revision?: string },
  ask: (revision: string) => Promise<T>,
): Promise<T> {
  let refusal: unknown;
  for (const revision of new Set(server.revision ? [server.revision, ...REVISIONS] : REVISIONS)) {
    try {
      const answer = await ask(revision);
      server.revision = revision;
      return answer;
    } catch (error) {
      // That code is from a server of 2026-07-28, which would have taken an older revision if it had any.
      if (!(error instanceof McpFailure) || error.code === VERSION_UNSUPPORTED || !REVISION_WORDS.test(error.message)) {
        throw error;
      }
      refusal ??= error;
    }
  }
  throw refusal;
}

/** The revision in an answer to `initialize`. Small servers name none, or give their own version number in its place. */
export function revisionIn({ protocolVersion, capabilities, serverInfo }: JsonObject): Json | undefined {
  const isRevision = typeof protocolVersion === 'string' && /^\d{4}-\d\d-\d\d/.test(protocolVersion);
  return !isRevision && isJsonObject(capabilities ?? serverInfo) ? OLDEST_REVISION : protocolVersion;
}
