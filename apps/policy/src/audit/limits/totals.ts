import { Injectable } from '@nestjs/common';
import { invalidField, type CallEvent, type Charge, type GatewayEvent } from '@toolgate/contracts';
import { Database } from '../../platform/database/database';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { bucketId } from './bucket-id';
import { callKey } from './call-key';
import { Meters } from './meters';
import { readWindows, type Bill } from './windows';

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
    return readWindows(this.database, tenant, await this.stored(tenant, revision, charges));
  }

  /** Readies the charges of the intent among `events`. Call it outside any transaction. */
  async bill(events: readonly GatewayEvent[], charges: readonly Charge[]): Promise<Bill> {
    const intent = events.find((event): event is CallEvent => event.type === 'call' && event.nonce !== null);
    if (intent?.totals?.length !== charges.length) throw invalidField('charges', "must match an intent's totals");
    const { tenant, policy_revision, call_id } = intent;
    return { intent, call: callKey(tenant, call_id), charges: await this.stored(tenant, policy_revision, charges) };
  }

  /** Brings the tenant's meters up to date, and gives the charges in the form that is stored. */
  private async stored(tenant: string, revision: number, charges: readonly Charge[]): Promise<Charge[]> {
    await this.meters.catchUp(tenant, revision);
    return Promise.all(
      charges.map(async (charge) => ({ ...charge, bucket: await bucketId(this.keyedHash, tenant, charge) })),
    );
  }
}
