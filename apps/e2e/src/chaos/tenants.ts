import type { Admin, Tenant } from '../harness';
import { BUDGET_TOKENS, CAP } from './plans';

export const TENANTS = ['north', 'east', 'south', 'west'];

export interface ChaosTenant extends Tenant {
  /** The key that has a budget for each user. */
  meteredKey: string;
  /** Members' tokens: two who may approve a refund together, and an approver from another group. */
  approvers: { first: string; second: string; outsider: string };
}

export interface Servers {
  model: string;
  desk: string;
  vault: string;
}

/** Every tenant has the same model, server, rules and names. */
export async function createTenant(admin: Admin, name: string, servers: Servers): Promise<ChaosTenant> {
  const headers = { 'x-account': `account-of-${name}` };
  // Never reached, but counted in Redis: so one tenant's requests depend on it.
  const limits = name === TENANTS[0] ? { requests_per_key_per_minute: 1_000_000, concurrent_runs: 1000 } : {};
  const tenant = await admin.createTenant({
    name,
    settings: { limits },
    providers: { model: { kind: 'openai', base_url: servers.model, api_key: `key-of-${name}`, models: ['*'] } },
    sources: {
      desk: { url: servers.desk, headers },
      vault: { url: servers.vault, headers, oauth: { per_user: true } },
    },
    rules: [
      { name: 'refunds', tools: ['desk/refund'], effect: 'approve', approvers: { group: 'finance', count: 2 } },
      {
        name: 'cap',
        tools: ['desk/pay'],
        effect: 'deny',
        limit: { sum: 'args.amount', per: 'user', window_seconds: 86_400, max: CAP },
      },
    ],
  });
  await admin.put(`${tenant.path}/budgets/each`, { keys: ['metered'], per: 'user', max_tokens: BUDGET_TOKENS });
  const approver = async (member: string, group: string): Promise<string> =>
    (await admin.createMember(`${member}-of-${name}`, name, 'approver', [group])).token;
  return {
    ...tenant,
    meteredKey: (await admin.post(`${tenant.path}/keys`, { name: 'metered' })).key,
    approvers: {
      first: await approver('first', 'finance'),
      second: await approver('second', 'finance'),
      outsider: await approver('outsider', 'sales'),
    },
  };
}
