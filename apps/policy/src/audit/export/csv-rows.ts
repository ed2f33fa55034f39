import { openEvent, type ChainLink } from '@toolgate/audit-chain';
import { stringify } from 'csv-stringify/sync';
import { maskLoggedUrls } from './mask-logged-urls';

const COLUMNS = `seq time type call_id run_id key user call_source conversation metadata model source inline tool
  fingerprint annotations arguments run nonce decision rule reason approval_id approver approval_reason policy_revision
  outcome result flags duration_ms prompt member action kind name before after from_seq through_seq retention_days
  problem received erased version id tenant hash approver_id member_id user_verified user_issuer groups
  claims slack_user monitored totals`.split(/\s+/);

/** The byte order mark makes spreadsheets read UTF-8. */
export const CSV_HEADER = `\uFEFF${COLUMNS.join()}\r\n`;

/** What a CSV file cannot carry. */
const UNWRITABLE = /[\0\p{Surrogate}]/u;

/** Spreadsheets may trim white space before they look for a formula. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;

/** A row for each event. A cell that a spreadsheet would evaluate gets a leading apostrophe. */
export function csvRows(links: readonly ChainLink[]): string {
  return stringify(
    links.map((link) => ({ ...maskLoggedUrls(openEvent(link)), hash: link.hash })),
    { columns: COLUMNS, record_delimiter: 'windows', quoted_string: true, cast: { boolean: String, string: textCell } },
  );
}

function textCell(text: string): string {
  if (UNWRITABLE.test(text)) return JSON.stringify(text);
  return FORMULA.test(text) ? `'${text}` : text;
}
