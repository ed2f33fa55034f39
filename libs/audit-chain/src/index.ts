export { signCheckpoint } from './checkpoint';
export type { ApprovalEvent, AuditEvent, ChangeEvent, Envelope, ErasureEvent, QuarantineEvent } from './events';
export { exportLine } from './export-line';
export { GENESIS, linkHash, openEvent, sealEvent } from './seal-event';
export type { ChainLink, SealedEvent, StoredEvent } from './seal-event';
export { verifyExport, type Verification } from './verify-export';
