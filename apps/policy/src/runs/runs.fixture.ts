import { newId, type CallEvent, type Lease, type RunScope, type RunStore } from '@toolgate/contracts';
import { describeWithServices } from '@toolgate/testing';
import { sharedTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { callEvent, HELD } from '../audit/events.fixture';
import type { Input } from './run-operation';
import { RunStoreService } from './run-store.service';

export const PAST = new Date(0);

/** One app of a new tenant, acting on the store as a gateway would. */
export class TestApp {
  readonly store: RunStore;
  readonly path: string;

  constructor(
    readonly policy: TestPolicy,
    readonly scope: RunScope,
  ) {
    this.store = policy.app.get(RunStoreService);
    this.path = `/tenants/${scope.tenant}`;
  }

  static async on(policy: TestPolicy): Promise<TestApp> {
    return new TestApp(policy, { tenant: await policy.tenant(), key: 'desk-app', user: null });
  }

  /** Every scope that differs from this one in one part. */
  async strangers(): Promise<TestApp[]> {
    const parts = [{ tenant: await this.policy.tenant() }, { key: 'other' }, { user: '' }, { user: 'null' }];
    return parts.map((part) => new TestApp(this.policy, { ...this.scope, ...part }));
  }

  /** Without `run_id`, it claims the run of a new idempotency key, or of the one given. */
  claim(fields: Partial<Input<'claim'>> = {}) {
    const fresh = { run_id: newId('run'), idempotency_key: fields.run_id ? null : newId('key') };
    return this.store.claim({ scope: this.scope, request_digest: 'd', lease_ms: 600_000, ...fresh, ...fields });
  }

  /** Creates a run that has no idempotency key, as a first commit does. */
  async open(opening: Partial<Input<'commit'>['opening']> = {}, fields: Partial<Input<'commit'>> = {}) {
    const lease = { run_id: newId('run'), fence: 1 };
    const usual = {
      request_digest: 'd',
      fingerprint: 'f',
      attendant: newId('gw') + '.1',
      arrived_at: null,
      lease_ms: 600_000,
    };
    return { ...lease, state: await this.commit(lease, { opening: { ...usual, ...opening }, ...fields }) };
  }

  async start(fields: Partial<Input<'claim'>> = {}): Promise<Lease> {
    const claimed = await this.claim(fields);
    if (claimed.state !== 'claimed') throw new Error(`The run is ${claimed.state}`);
    return claimed.lease;
  }

  async commit(lease: Lease | null, fields: Partial<Input<'commit'>> = {}): Promise<string> {
    const empty = { entries: [], events: [], spend: [], calls: null, release: null };
    return (await this.store.commit({ scope: this.scope, lease, ...empty, ...fields })).state;
  }

  hold({ run_id, ...fields }: Partial<Input<'hold'>> & { run_id?: string } = {}, facts: Partial<CallEvent> = {}) {
    const event = callEvent(this.scope.tenant, { ...HELD, approval_id: null, ...facts });
    const place = run_id === undefined ? null : { run_id, call: '1 call' };
    const held = { place, audience: 'approver', digest: newId('digest'), terms: '', event } as const;
    const rules = event.rule === null ? [] : [{ name: event.rule, message: null }];
    return this.store.hold({ scope: this.scope, ...held, rules, ...fields });
  }

  async approval(id: string) {
    return (await this.store.approvals({ scope: this.scope, ids: [id] }))[0];
  }

  decide(id: string, approve: boolean, reason?: string) {
    return this.policy.admin('POST', `${this.path}/approvals/${id}/decision`, { approve, reason });
  }

  async call(id: string) {
    return (await this.policy.admin('GET', `${this.path}/calls/${id}`)).body;
  }
}

/** Runs a suite on the embedded database, then on Postgres and Redis. Each test gets an app of a new tenant. */
export function describeOnBothDatabases(suite: (app: () => TestApp) => void): void {
  const on = (services: boolean) => () => {
    let policy: TestPolicy;
    let app: TestApp;
    beforeAll(async () => void (policy = await sharedTestPolicy(services)), 180_000);
    beforeEach(async () => void (app = await TestApp.on(policy)));
    suite(() => app);
  };
  describe('embedded', on(false));
  describeWithServices('on Postgres', on(true));
}

export function times<T>(count: number, act: (index: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: count }, (_, index) => act(index)));
}
