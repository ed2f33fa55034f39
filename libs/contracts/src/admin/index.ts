export * from './audit';
export * from './calls';
