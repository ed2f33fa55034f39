export type { PolicyOptions } from './app/open-policy';
export { rotateSecrets } from './app/rotate-secrets';
export { startPolicy, type RunningPolicy } from './app/start-policy';
export { declareRestore } from './app/declare-restore';
export { START_UP_AGENT } from './platform/http/start-up-agent';
