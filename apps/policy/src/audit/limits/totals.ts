import { Injectable } from '@nestjs/common';
import { invalidField, type CallEvent, type Charge, type GatewayEvent } from '@toolgate/contracts';
import { fromUnits } from '@toolgate/decision';
import { LRUCache } from 'lru-cache';
import { Database, type Statements } from '../../platform/database/database';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { bucketId } from './bucket-id';
import { callKey } from './call-key';
import { Judgement, type Bill } from './judgement';
import { Meters } from './meters';
import { bucketOf, readWindows, windowOf, type Window } from './windows';

const REMEMBERED_BUCKETS = 10_000;
/** A window that a call is about to leave is read, since that may happen while a guess is on its way. */
const MARGIN_MS = 50;

/** The totals of limits, as gateways read them and add to them. */
@Injectable()
export class Totals {
  /** The windows of each `bucketOf`, as this process left them. One that has changed since costs only a retry. */
  private readonly remembered = new LRUCache<string, Window[]>({ max: REMEMBERED_BUCKETS });

  constructor(
    private readonly database: Database,
    private readonly keyedHash: KeyedHash,
    private readonly meters: Meters,
  ) {}

  /** The sum in each charge's window. `revision` is that of the rules which made the charges. */
  async used(tenant: string, revision: number, charges: readonly Charge[]): Promise<string[]> {
    const stored = await this.stored(tenant, revision, charges);
    const { windows } = await readWindows(this.database, tenant, stored);
    return stored.map((charge) => fromUnits((windows.get(windowOf(charge)) as Window).used));
  }

  /** Readies the charges of the intent among `events`. Call it outside any transaction. */
  async bill(events: readonly GatewayEvent[], charges: readonly Charge[]): Promise<Bill> {
    const intent = events.find((event): event is CallEvent => event.type === 'call' && event.nonce !== null);
    if (intent?.totals?.length !== charges.length) throw invalidField('charges', "must match an intent's totals");
    const { tenant, policy_revision, call_id } = intent;
    return { intent, call: callKey(tenant, call_id), charges: await this.stored(tenant, policy_revision, charges) };
  }

  /** Judges the bills after a read. The caller holds `lockCalls`. */
  async judge(tx: Statements, tenant: string, bills: readonly Bill[]): Promise<Judgement> {
    const charges = bills.flatMap((bill) => bill.charges);
    for (const charge of charges) this.remembered.delete(bucketOf(charge));
    const calls = bills.map(({ call }) => call);
    const { windows, known } = await readWindows(tx, tenant, charges, calls);
    return new Judgement(windows, bills, known);
  }

  /**
   * Judges the bills with no read, if all their windows are remembered and all of them pass. Write the entries with
   * their `parts`, under `lockCalls`.
   */
  guess(bills: readonly Bill[]): Judgement | undefined {
    const windows = new Map<string, Window>();
    const soon = Date.now() + MARGIN_MS;
    for (const charge of bills.flatMap(({ charges }) => charges)) {
      const ofBucket = this.remembered.get(bucketOf(charge));
      const window = ofBucket?.find((each) => each.charge.window_seconds === charge.window_seconds);
      if (!window || window.steadyUntil < soon) return undefined;
      windows.set(windowOf(charge), window);
    }
    const judgement = new Judgement(windows, bills);
    return judgement.intents.size === bills.length ? judgement : undefined;
  }

  /** Call it once the judgement's entries are committed. */
  remember(judgement: Judgement): void {
    const buckets = new Map<string, Window[]>();
    for (const window of judgement.after()) {
      const bucket = bucketOf(window.charge);
      buckets.set(bucket, [...(buckets.get(bucket) ?? []), window]);
    }
    for (const [bucket, windows] of buckets) this.remembered.set(bucket, windows);
  }

  /** Brings the tenant's meters up to date, and gives the charges in the form that is stored. */
  private async stored(tenant: string, revision: number, charges: readonly Charge[]): Promise<Charge[]> {
    await this.meters.catchUp(tenant, revision);
    return Promise.all(
      charges.map(async (charge) => ({ ...charge, bucket: await bucketId(this.keyedHash, tenant, charge) })),
    );
  }
}
