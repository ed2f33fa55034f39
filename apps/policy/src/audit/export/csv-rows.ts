import { openEvent, type ChainLink } from '@toolgate/audit-chain';
import { csvHeader, csvLines } from '../../platform/http/csv';
import { maskLoggedUrls } from './mask-logged-urls';

const COLUMNS = `seq time type call_id run_id key user call_source conversation metadata model source inline tool
  fingerprint annotations arguments run nonce decision rule reason approval_id approver approval_reason policy_revision
  outcome result flags duration_ms prompt member action kind name before after from_seq through_seq retention_days
  problem received erased version id tenant hash approver_id member_id user_verified user_issuer groups
  claims slack_user monitored totals seqs method redacted`.split(/\s+/);

export const CSV_HEADER = csvHeader(COLUMNS);

/** A row for each event. */
export function csvRows(links: readonly ChainLink[]): string {
  return csvLines(links.map(rowOf), COLUMNS);
}

function rowOf(link: ChainLink): object {
  const event = maskLoggedUrls(openEvent(link));
  // A call's event leaves these out when they have their usual values.
  const usual = event.type === 'call' && !event.erased && { method: 'tools/call', redacted: false };
  return { ...usual, ...event, hash: link.hash };
}
