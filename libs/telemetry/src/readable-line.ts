import { pino } from 'pino';

interface LogLine {
  level: number;
  time: string;
  plane: string;
  msg?: string;
  err?: LoggedError;
}

interface LoggedError {
  type: string;
  code?: string;
  message?: string;
  at?: string[];
  cause?: LoggedError;
}

const INDENT = '\n    ';

/** A JSON log line as text for a terminal, in local time. Only an error's line shows the stack. */
export function readableLine(json: string): string {
  const { level, time, plane, msg = '', err, ...fields } = JSON.parse(json) as LogLine;
  const label = pino.levels.labels[level] ?? '';
  const head = `${new Date(time).toTimeString().slice(0, 8)} ${label.toUpperCase().padEnd(5)} ${plane}: ${msg}`;
  const facts = Object.entries(fields).map(([name, value]) => `${name}=${shown(value)}`);
  const stack = label === 'error' ? (err?.at ?? []) : [];
  return `${[[head, ...facts].join('  '), ...causes(err), ...stack].map(printable).join(INDENT)}\n`;
}

function causes(error: LoggedError | undefined): string[] {
  return error ? [[error.type, error.code, error.message].filter(Boolean).join(': '), ...causes(error.cause)] : [];
}

const shown = (value: unknown): string =>
  typeof value === 'string' && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value);

/** A field may hold a user's text, which must not move the cursor or forge a line. */
const printable = (text: string): string =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
