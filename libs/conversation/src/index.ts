export * from './model-request';
export * from './round';
export * from './turn';
export * from './usage';
