export { BatchedAudit } from './audit/batched-audit';
export type { PlaneConnection } from './cluster-link';
export { MemoryLimiter } from './limits/memory-limiter';
export type { Grant } from './snapshots/snapshot-cache';
export { Snapshots } from './snapshots/snapshots';
