export type { PolicyOptions } from './open-policy';
export { rotateSecrets } from './rotate-secrets';
export { startPolicy, type RunningPolicy } from './start-policy';
export { declareRestore } from './restore/declare-restore';
