import { ConditionFailure } from '../condition-failure';
import { Duration, Timestamp } from '../values';

/** In nanoseconds. */
export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-]\d\d:\d\d))$/i;
const OFFSET = /^([+-]?)([01]\d|2[0-3]):([0-5]\d)(?::(\d\d))?$/;
const DURATION_PART = /(?=\.?\d)(\d*)(?:\.(\d*))?(h|ms|m|s|[u\u00b5\u03bc]s|ns)/gy;
const MAX_DURATION_LENGTH = 64;
const UNITS: Record<string, bigint> = { h: HOUR, m: MINUTE, s: SECOND, ms: MILLISECOND, ns: 1n };
const MICROSECOND = 1000n;

/** Digits past the nanosecond are dropped. */
export function readTimestamp(text: string): Timestamp {
  const [, day, time, fraction = '', zone = '00:00'] = RFC_3339.exec(text) ?? [];
  const wallClock = `${day}T${time}.000Z`;
  const date = new Date(wallClock);
  const offset = readOffset(zone);
  // `Date` turns 30 February into 2 March, and so writes it back differently.
  if (date.toJSON() !== wallClock || offset === undefined) {
    throw new ConditionFailure('a timestamp is not a real date and time with a zone, in the form of RFC 3339');
  }
  return new Timestamp(BigInt(date.getTime()) * MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0')) - offset);
}

/** The nanoseconds by which a zone such as `+05:30` is ahead of UTC. */
export function readOffset(text: string): bigint | undefined {
  const [, sign, hours, minutes = '0', seconds = '0'] = OFFSET.exec(text) ?? [];
  if (hours === undefined) return undefined;
  const offset = BigInt(hours) * HOUR + BigInt(minutes) * MINUTE + BigInt(seconds) * SECOND;
  return sign === '-' ? -offset : offset;
}

export function readDuration(text: string): Duration {
  if (text.length > MAX_DURATION_LENGTH) throw new ConditionFailure('a duration is too long');
  const unsigned = text.replace(/^[+-]/, '');
  let nanos = 0n;
  let read = 0;
  for (const [part, whole = '', fraction = '', unit = ''] of unsigned.matchAll(DURATION_PART)) {
    nanos += (BigInt(whole + fraction) * (UNITS[unit] ?? MICROSECOND)) / 10n ** BigInt(fraction.length);
    read += part.length;
  }
  if (unsigned !== '0' && (read === 0 || read < unsigned.length)) {
    throw new ConditionFailure("a duration is not in the form '1h30m'");
  }
  return new Duration(text.startsWith('-') ? -nanos : nanos);
}

/** Division that rounds down, which a time before 1970 needs. */
export function wholeUnits(nanos: bigint, unit: bigint): bigint {
  return nanos / unit - (nanos % unit < 0n ? 1n : 0n);
}

export function writeTimestamp({ nanos }: Timestamp): string {
  const seconds = wholeUnits(nanos, SECOND);
  return `${new Date(Number(seconds) * 1000).toISOString().slice(0, 19)}${writeFraction(nanos - seconds * SECOND)}Z`;
}

export function writeDuration({ nanos }: Duration): string {
  const length = nanos < 0n ? -nanos : nanos;
  return `${nanos < 0n ? '-' : ''}${length / SECOND}${writeFraction(length % SECOND)}s`;
}

function writeFraction(nanos: bigint): string {
  return `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');
}
