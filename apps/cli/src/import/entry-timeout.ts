import { isJsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import type { ClientFormat } from './client-formats';
import type { EntryFields } from './entry-fields';
import type { FileSettings } from './file-settings';

const MAX_SECONDS = 86_400;
/** No call is limited to under a second, and clients that count in seconds stop at an hour. */
const UNCLEAR = { from: 1000, to: 3600 };

const amount = z
  .union([z.number(), z.string().regex(/\d/).transform(Number)], 'must be a number')
  .pipe(z.number('must be a number').nonnegative('must not be negative'));

/** The seconds that the client gives one call, or null if it does not say. Limits on starting up stay unread. */
export function readTimeout(
  fields: EntryFields,
  format: ClientFormat,
  settings: FileSettings,
  notes: string[],
): number | null {
  const isTable = isJsonObject(fields.peek('timeout'));
  if (isTable) fields.lift('timeout');
  const fromMilliseconds = (given: number | undefined): number | undefined => given && given / 1000;
  const seconds =
    fields.one(amount, 'tool_timeout_sec') ??
    fromMilliseconds(fields.one(amount, 'toolTimeoutMs', ...(isTable ? ['execution'] : []))) ??
    (format.timeout === 'unrelated' ? undefined : inSeconds(fields.one(amount, 'timeout'), format, notes)) ??
    fromMilliseconds(settings.read(amount, 'mcp', 'timeout', 'execution')) ??
    settings.read(amount, 'context_server_timeout');
  if (!seconds) return null;
  notes.push(`A call may take ${Math.min(seconds, MAX_SECONDS)} s.`);
  return Math.min(seconds, MAX_SECONDS);
}

function inSeconds(given: number | undefined, { timeout: unit }: ClientFormat, notes: string[]): number | undefined {
  if (given === undefined || unit === 'seconds') return given;
  // Clients that count in milliseconds are often given seconds, and Claude Code ignores such a value.
  if (unit === 'milliseconds' ? given >= UNCLEAR.from : given > UNCLEAR.to) return given / 1000;
  if (unit === 'either' && given < UNCLEAR.from) return given;
  if (given > 0) notes.push(`Left out: timeout, since ${given} may be seconds or milliseconds. Set timeout_seconds.`);
  return 0;
}
