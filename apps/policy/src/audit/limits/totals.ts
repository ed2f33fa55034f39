import { Injectable } from '@nestjs/common';
import { invalidField, type CallEvent, type Charge, type GatewayEvent } from '@toolgate/contracts';
import { Database, type Transaction } from '../../platform/database/database';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { refOf } from '../log/ref-of';
import { bucketId } from './bucket-id';
import { lockEntries } from './entries';
import { Meters } from './meters';
import { Windows, type Bill, type Posting } from './windows';

/** The totals of limits, as gateways read them and add to them. */
@Injectable()
export class Totals {
  constructor(
    private readonly database: Database,
    private readonly keyedHash: KeyedHash,
    private readonly meters: Meters,
  ) {}

  /** The sum in each charge's window. `revision` is that of the rules which made the charges. */
  async used(tenant: string, revision: number, charges: readonly Charge[]): Promise<string[]> {
    const postings = await this.postings(tenant, revision, charges, null);
    const windows = await Windows.read(this.database, tenant, postings);
    return postings.map((posting) => windows.used(posting));
  }

  /** Readies the charges of the intent among `events`. Call it outside any transaction. */
  async bill(events: readonly GatewayEvent[], charges: readonly Charge[]): Promise<Bill> {
    const intent = events.find((event): event is CallEvent => event.type === 'call' && event.nonce !== null);
    if (intent?.totals?.length !== charges.length) throw invalidField('charges', "must match an intent's totals");
    const { tenant, policy_revision, call_id } = intent;
    return { intent, postings: await this.postings(tenant, policy_revision, charges, refOf(tenant, call_id)) };
  }

  /** Reads the windows of these bills, which nobody else can then add to until the transaction ends. */
  async lock(tx: Transaction, tenant: string, bills: readonly Bill[]): Promise<Windows> {
    await lockEntries(tx, tenant);
    return Windows.read(
      tx,
      tenant,
      bills.flatMap(({ postings }) => postings),
    );
  }

  private async postings(
    tenant: string,
    revision: number,
    charges: readonly Charge[],
    call: string | null,
  ): Promise<Posting[]> {
    await this.meters.catchUp(tenant, revision);
    return Promise.all(
      charges.map(async (charge) => ({ ...charge, bucket: await bucketId(this.keyedHash, tenant, charge), call })),
    );
  }
}
