/** Injects `Settings`. */
export const SETTINGS = Symbol('settings');

/** Injects a pino `Logger`. */
export const LOGGER = Symbol('logger');

/** Injects `Redis | null`, null when embedded. Its commands fail quickly while Redis is down. */
export const REDIS = Symbol('redis');
