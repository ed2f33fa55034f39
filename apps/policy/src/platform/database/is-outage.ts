/** Prisma: unreachable, timed out, closed, no connection or transaction to be had, deadlock. */
const PRISMA_CODES = /^P(100[0-38]|101[07]|202[48]|203[47])$/;

/** Postgres: connection, resource and shutdown classes, read-only standby, idle transaction, deadlock, lock wait. */
const SQL_STATES = /^((08|53|57)\w{3}|25006|25P03|40P01|55P03)$/;

export const DISK_FULL_STATE = '53100';

const SOCKET_CODES = /^E(CONN\w+|PIPE|TIMEDOUT|\w+UNREACH|NOTFOUND|AI_AGAIN)$/;

/** The errors that `pg` raises itself have no code. */
const DRIVER_MESSAGES = /^(Connection terminated|timeout (exceeded|expired)|Client (has encountered|was closed))/;

interface Failure {
  code?: string;
  originalCode?: string;
  kind?: string;
  message?: string;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

/** Whether a failure means that the database could not serve, rather than that the query was wrong. */
export function isOutage(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, originalCode, kind = '', message = '', cause, meta } = error as Failure;
  return (
    [PRISMA_CODES, SQL_STATES, SOCKET_CODES].some((codes) => codes.test(originalCode ?? code ?? '')) ||
    ['DatabaseNotReachable', 'ConnectionClosed', 'SocketTimeout'].includes(kind) ||
    DRIVER_MESSAGES.test(message) ||
    isOutage(meta?.driverAdapterError ?? cause)
  );
}

export function isDiskFull(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, originalCode, cause, meta } = error as Failure;
  return (originalCode ?? code) === DISK_FULL_STATE || isDiskFull(meta?.driverAdapterError ?? cause);
}
