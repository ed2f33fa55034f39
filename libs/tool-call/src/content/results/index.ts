export { cleanResult, type CleanOptions, type CleanResult } from './clean-result';
export { cleanText } from './clean-text';
export { holdsFence } from './fence';
export { mask, maskSecrets, spansIn, type Sought } from './mask';
export { cutPoint } from './cut';
export { appOf, cleanAppMeta, isAppOnly, isAppPage } from './app-meta';
export { cleanItem } from './clean-item';
