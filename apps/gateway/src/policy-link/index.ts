export { BatchedAudit } from './audit/batched-audit';
export type { PolicyLink } from './cluster-link';
export { MemoryLimiter } from './limits/memory-limiter';
export { Snapshots } from './snapshots/snapshots';
