export { CallMeta, type CallContext } from './call-meta';
