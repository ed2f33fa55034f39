export * from './admin';
export * from './audit-event';
export * from './errors';
export * from './ids';
export * from './ports';
export * from './remember';
export * from './settings';
export * from './snapshot';
