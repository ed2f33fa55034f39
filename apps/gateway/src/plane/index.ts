export { BatchedAudit } from './batched-audit';
export type { PlaneConnection } from './connect-plane';
export { MemoryLimiter } from './memory-limiter';
export type { Grant } from './snapshot-cache';
export { Snapshots } from './snapshots';
