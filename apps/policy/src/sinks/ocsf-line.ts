import { exportLine, jsonLine, openEvent, type ChainLink, type StoredEvent } from '@toolgate/audit-chain';
import type { Decision, Outcome } from '@toolgate/contracts';

const OCSF_VERSION = '1.8.0';
const API_ACTIVITY = 6003;
const OTHER = 99;

const ACTIVITIES = new Map([
  ['create', 1],
  ['update', 3],
  ['delete', 4],
]);

/** In the profile `security_control`. */
const DECISIONS: Record<Decision, object> = {
  allowed: { action_id: 1, action: 'Allowed', disposition_id: 1, disposition: 'Allowed' },
  approved: { action_id: 1, action: 'Allowed', disposition_id: 8, disposition: 'Approved' },
  pending: { action_id: OTHER, action: 'Held', disposition_id: 14, disposition: 'Delayed' },
  denied: { action_id: 2, action: 'Denied', disposition_id: 2, disposition: 'Blocked', severity_id: 2 },
  rejected: { action_id: 2, action: 'Denied', disposition_id: 25, disposition: 'Rejected', severity_id: 2 },
  expired: { action_id: 2, action: 'Denied', disposition_id: 2, disposition: 'Blocked' },
};

/** 1 is success, 2 failure, and 0 unknown. */
const STATUSES: Record<Outcome, number> = {
  ok: 1,
  tool_error: 2,
  failed: 2,
  not_run: 2,
  unknown: 0,
  input_required: OTHER,
};

const TOOLGATE = { app_name: 'Toolgate' };

/** An event as an OCSF API Activity. `unmapped` is its line of the export, so a copy can still be verified. */
export function ocsfLine(link: ChainLink): string {
  const event = openEvent(link);
  const action = event.type === 'change' ? event.action : event.type === 'erasure' ? 'delete' : event.type;
  const activity = ACTIVITIES.get(action) ?? OTHER;
  const record = {
    category_uid: 6,
    class_uid: API_ACTIVITY,
    activity_id: activity,
    activity_name: action.replace(/^./, (first) => first.toUpperCase()),
    type_uid: API_ACTIVITY * 100 + activity,
    time: Date.parse(event.time) || 0,
    severity_id: 1,
    metadata: {
      version: OCSF_VERSION,
      product: { name: 'Toolgate', vendor_name: 'Toolgate' },
      profiles: ['security_control'],
      uid: event.id,
      sequence: event.seq,
      tenant_uid: event.tenant,
      correlation_uid: 'call_id' in event ? event.call_id : undefined,
    },
    actor: TOOLGATE,
    api: { operation: event.type },
    src_endpoint: { svc_name: 'toolgate' },
    ...particulars(event),
  };
  return jsonLine(`${JSON.stringify(record).slice(0, -1)},"unmapped":${exportLine(link).trimEnd()}}`);
}

function particulars(event: StoredEvent): object {
  switch (event.type) {
    case 'call':
      return {
        ...DECISIONS[event.decision],
        actor: { app_name: event.key, user: event.user ? { name: event.user } : undefined },
        api: { operation: event.tool, service: event.source ? { name: event.source } : undefined },
        src_endpoint: { svc_name: event.key },
        policy: event.rule ? { name: event.rule } : undefined,
      };
    case 'outcome':
      return { status_id: STATUSES[event.outcome], status_code: event.outcome };
    case 'approval':
      return {
        ...DECISIONS[event.decision],
        actor: event.approver ? { user: { name: event.approver, uid: event.approver_id ?? undefined } } : TOOLGATE,
      };
    case 'change':
      return {
        actor: { user: { name: event.member, uid: event.member_id } },
        api: { operation: `${event.action} ${event.kind}` },
        resources: [{ type: event.kind, name: event.name }],
        status_id: 1,
      };
    case 'quarantine':
      return { severity_id: 3, message: event.problem };
    case 'erasure':
      return { status_id: 1 };
  }
}
