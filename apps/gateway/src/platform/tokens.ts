/** Injects `Settings`. */
export const SETTINGS = Symbol('settings');

/** Injects `Services`. */
export const SERVICES = Symbol('services');
