export { signCheckpoint } from './checkpoint';
export type { ApprovalEvent, AuditEvent, ChangeEvent, Envelope, ErasureEvent, QuarantineEvent } from './events';
export { isAboutUser, USER_CHANGE_KINDS } from './events';
export { exportLine, jsonLine } from './export-line';
export { GENESIS, linkHash, openEvent, sealEvent, withoutPayload } from './seal-event';
export type { ChainLink, SealedEvent, StoredEvent } from './seal-event';
export { verifyExport, type Verification } from './verify-export';
