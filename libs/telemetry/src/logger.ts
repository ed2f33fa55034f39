import { isatty } from 'node:tty';
import { ToolgateError } from '@toolgate/contracts';
import { pino, type DestinationStream, type Logger } from 'pino';
import { readableLine } from './readable-line';

export type { Logger };

/** Written in batches, at least ten times a second. A reader that stalls costs log lines, and never blocks requests. */
const BUFFERED_STDERR = { dest: 2, sync: false, minLength: 8192, periodicFlush: 100, maxLength: 16 * 2 ** 20 };
let destination: DestinationStream | undefined;

/** JSON lines on standard error, or text if that is a terminal. Log an error under `err`. */
export function createLogger(plane: 'gateway' | 'policy', level: string): Logger {
  return pino(
    {
      level,
      base: { plane },
      timestamp: pino.stdTimeFunctions.isoTime,
      serializers: { err: describeError },
      hooks: isatty(2) ? { streamWrite: readableLine } : {},
    },
    (destination ??= pino.destination(BUFFERED_STDERR)),
  );
}

/** A library's error may quote a URL, a header or a query's values, so only our own messages are logged. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  return {
    type: error.name,
    code: (error as NodeJS.ErrnoException).code,
    message: error instanceof ToolgateError ? error.message : undefined,
    at: error.stack?.match(/^ {4}at .*/gm)?.map((frame) => frame.trim()),
    cause: error.cause === undefined ? undefined : describeError(error.cause),
  };
}
