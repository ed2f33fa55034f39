export * from './audit-writer';
export * from './credentials';
export * from './limiter';
export * from './policy-feed';
export * from './policy-plane';
export * from './port';
export * from './run-store';
export * from './storage';
