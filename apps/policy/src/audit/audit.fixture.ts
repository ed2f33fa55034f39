import { verifyExport, type AuditEvent } from '@toolgate/audit-chain';
import { describeWithServices } from '@toolgate/testing';
import { sharedTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { AuditLog } from './log/audit-log';

/** Runs a suite on the embedded database, and again on Postgres. */
export function onBothDatabases(suite: (policy: () => TestPolicy) => void): void {
  const on = (services: boolean) => () => {
    let policy: TestPolicy;
    beforeAll(async () => void (policy = await sharedTestPolicy(services)), 120_000);
    suite(() => policy);
  };
  describe('embedded', on(false));
  describeWithServices('on Postgres', on(true));
}

/** One tenant's log, as its writers and an auditor use it. */
export function logOf(policy: TestPolicy, tenant: string) {
  const get = (path: string) => policy.admin('GET', `/tenants/${tenant}/${path}`);
  const text = async (path: string) => (await get(path)).text;
  const lines = async () => (await text('audit/export')).trimEnd().split('\n');
  return {
    tenant,
    get,
    lines,
    write: (...events: AuditEvent[]) => policy.app.get(AuditLog).write(events),
    async ids(query: Record<string, string> = {}): Promise<string[]> {
      const answer = await get(`calls?${new URLSearchParams(query)}`);
      if (answer.status !== 200) throw new Error(answer.text);
      return answer.body.data.map(({ id }: { id: string }) => id);
    },
    async verify(checkpoint?: string) {
      const signed = checkpoint ?? (await text('audit/checkpoint'));
      return verifyExport(await lines(), signed, await text('audit/public-key'));
    },
  };
}

export const newLog = async (policy: TestPolicy, settings?: object) => logOf(policy, await policy.tenant(settings));
