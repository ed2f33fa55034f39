export * from './audit';
export * from './calls';
export * from './fields';
export * from './members';
export * from './page';
export * from './oauth';
