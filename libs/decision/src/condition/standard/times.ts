import { ConditionFailure } from '../condition-failure';
import { Duration, Timestamp } from '../values';
import type { Definitions, Overloads } from './overloads';
import {
  HOUR,
  MILLISECOND,
  MINUTE,
  readDuration,
  readOffset,
  readTimestamp,
  SECOND,
  wholeUnits,
  writeDuration,
  writeTimestamp,
} from './time-text';

const DAY_MS = 86_400_000;

const dateAt = (nanos: bigint): Date => new Date(Number(wholeUnits(nanos, MILLISECOND)));

/** The offset of a zone such as `Europe/Paris` at one instant. */
function namedOffset(timeZone: string, at: Date): bigint | undefined {
  try {
    const written = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).format(at);
    return readOffset(written.split('GMT')[1] || '00:00');
  } catch {
    return undefined;
  }
}

/** `read` is given a date whose UTC fields are the wall clock of the zone, so the host's own zone plays no part. */
function calendarField(read: (date: Date) => number): Overloads {
  const get = ({ nanos }: Timestamp, zone = '00:00'): bigint => {
    const offset = readOffset(zone) ?? namedOffset(zone, dateAt(nanos));
    if (offset === undefined) throw new ConditionFailure('a time zone is unknown');
    return BigInt(read(dateAt(nanos + offset)));
  };
  return { timestamp: get, 'timestamp string': get };
}

function dayOfYear(date: Date): number {
  return (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MS;
}

export const TIMES: Definitions = {
  timestamp: {
    timestamp: (same: Timestamp) => same,
    string: readTimestamp,
    int: (seconds: bigint) => new Timestamp(seconds * SECOND),
  },
  duration: { duration: (same: Duration) => same, string: readDuration },
  string: { timestamp: writeTimestamp, duration: writeDuration },
  int: { timestamp: ({ nanos }: Timestamp) => wholeUnits(nanos, SECOND) },
  '+': {
    'timestamp duration': (a: Timestamp, b: Duration) => new Timestamp(a.nanos + b.nanos),
    'duration timestamp': (a: Duration, b: Timestamp) => new Timestamp(a.nanos + b.nanos),
    'duration duration': (a: Duration, b: Duration) => new Duration(a.nanos + b.nanos),
  },
  '-': {
    'timestamp timestamp': (a: Timestamp, b: Timestamp) => new Duration(a.nanos - b.nanos),
    'timestamp duration': (a: Timestamp, b: Duration) => new Timestamp(a.nanos - b.nanos),
    'duration duration': (a: Duration, b: Duration) => new Duration(a.nanos - b.nanos),
  },
  getFullYear: calendarField((date) => date.getUTCFullYear()),
  getMonth: calendarField((date) => date.getUTCMonth()),
  getDate: calendarField((date) => date.getUTCDate()),
  getDayOfMonth: calendarField((date) => date.getUTCDate() - 1),
  getDayOfWeek: calendarField((date) => date.getUTCDay()),
  getDayOfYear: calendarField(dayOfYear),
  getHours: { ...calendarField((date) => date.getUTCHours()), duration: ({ nanos }: Duration) => nanos / HOUR },
  getMinutes: { ...calendarField((date) => date.getUTCMinutes()), duration: ({ nanos }: Duration) => nanos / MINUTE },
  getSeconds: { ...calendarField((date) => date.getUTCSeconds()), duration: ({ nanos }: Duration) => nanos / SECOND },
  getMilliseconds: {
    ...calendarField((date) => date.getUTCMilliseconds()),
    duration: ({ nanos }: Duration) => (nanos % SECOND) / MILLISECOND,
  },
};
