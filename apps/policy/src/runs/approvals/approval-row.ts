import type { ApprovalState } from '@toolgate/contracts';
import { Prisma } from '../../platform/database/database';
import { APPROVAL_STATUS } from './approval-states';

/** Selects an `ApprovalRow`. */
export const APPROVAL_COLUMNS = Prisma.sql`id, seq, tenant, audience, digest, call_id, ${APPROVAL_STATUS} AS status,
  spent, votes, approver, approver_id, reason, expiry_reason, created_at, decided_at, expires_at`;

export interface ApprovalRow extends Omit<ApprovalState, 'result' | 'rules' | 'digest'> {
  /** Only beside a request of version 1. */
  digest: string | null;
  seq: bigint;
  tenant: string;
  /** Sealed. */
  votes: string | null;
  approver_id: string | null;
  expiry_reason: string | null;
  created_at: Date;
  decided_at: Date | null;
  expires_at: Date;
}

export interface RowWithRequest extends ApprovalRow {
  request: string | null;
}

/** The approval of a tenant that exists. */
export type VisibleRow = ApprovalRow & { request: string };

/** Null unless the approval has expired. */
export function expiryReasonOf({ status, expiry_reason, approver }: ApprovalRow): string | null {
  if (status !== 'expired') return null;
  return expiry_reason ?? (approver === null ? 'Nobody decided in time.' : 'The approval was not used in time.');
}
