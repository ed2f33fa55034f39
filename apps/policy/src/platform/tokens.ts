/** Injects `Redis | null`, null when embedded. Its commands fail quickly while Redis is down. */
export const REDIS = Symbol('redis');

/** Injects `string | null`: the data folder of the embedded database, null on a Postgres server. */
export const DATA_DIR = Symbol('data folder');
