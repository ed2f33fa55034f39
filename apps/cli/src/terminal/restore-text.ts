import type { Restore, RestoreCause } from '@toolgate/contracts';
import { printable } from './printable';

const CAUSES: Record<RestoreCause, string> = {
  folder_copied: 'the data folder is a copy',
  dump_loaded: 'it was loaded from a dump',
  later_state_seen: 'it lacks events that it once held',
  declared: 'an operator said so',
};

export function restoreText(restore: Restore): string {
  const { id, time, cause, approvals_expired, runs_closed, keys, issuers, members } = restore;
  return [
    `The database was restored, as recorded at ${time}: ${CAUSES[cause]}.`,
    `Unspent approvals expired: ${approvals_expired}. Open runs closed as unknown: ${runs_closed}.`,
    'Keys and members that were revoked after the backup work again. Review these:',
    ...keys.map((key) => `  key ${key.name} (${key.id}) of the tenant ${key.tenant}`),
    ...issuers.map((issuer) => `  issuer ${issuer.name} of the tenant ${issuer.tenant}`),
    ...members.map((member) => `  member ${member.name} (${member.id})`),
    ...(keys.length + issuers.length + members.length === 0 ? ['  (there are none)'] : []),
    `Then mark the restore as reviewed in the console, or with POST /admin/v1/restores/${id}/review.`,
  ]
    .map(printable)
    .join('\n');
}
