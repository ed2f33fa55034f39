import { randomUUID } from 'node:crypto';

/**
 * The `User-Agent` of the admin requests that this process makes to itself as it starts, which are logged only at the
 * debug level. No other process knows it, so none can use it to stay out of the log.
 */
export const START_UP_AGENT = `toolgate-start-up/${randomUUID()}`;
