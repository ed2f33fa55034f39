import { Injectable } from '@nestjs/common';
import { invalidField, type CallEvent, type Charge, type GatewayEvent } from '@toolgate/contracts';
import { fromUnits } from '@toolgate/decision';
import { Database, type Statements } from '../../platform/database/database';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { bucketId } from './bucket-id';
import { callKey } from './call-key';
import { Judgement, type Bill } from './judgement';
import { Meters } from './meters';
import { RememberedWindows } from './remembered-windows';
import { readWindows, usedAt, windowOf, type Window } from './windows';

/** A window is remembered until this many calls have left it. */
const MARKS_TO_REMEMBER = 32;

/** The totals of limits, as gateways read them and add to them. */
@Injectable()
export class Totals {
  private readonly remembered = new RememberedWindows();

  constructor(
    private readonly database: Database,
    private readonly keyedHash: KeyedHash,
    private readonly meters: Meters,
  ) {}

  /** The sum in each charge's window. `revision` is that of the rules which made the charges. */
  async used(tenant: string, revision: number, charges: readonly Charge[]): Promise<string[]> {
    const stored = await this.stored(tenant, revision, charges);
    const { windows, now } = await readWindows(this.database, tenant, stored);
    return stored.map((charge) => fromUnits(usedAt(windows.get(windowOf(charge)) as Window, now)));
  }

  /** Readies the charges of the intent among `events`. Call it outside any transaction. */
  async bill(events: readonly GatewayEvent[], charges: readonly Charge[]): Promise<Bill> {
    const intent = events.find((event): event is CallEvent => event.type === 'call' && event.nonce !== null);
    if (intent?.totals?.length !== charges.length) throw invalidField('charges', "must match an intent's totals");
    const { tenant, policy_revision, call_id } = intent;
    return { intent, call: callKey(tenant, call_id), charges: await this.stored(tenant, policy_revision, charges) };
  }

  /** Judges the bills after a read. The caller holds `lockCalls`, and says whether it will `remember` the result. */
  async judge(tx: Statements, tenant: string, bills: readonly Bill[], toRemember = false): Promise<Judgement> {
    const calls = bills.map(({ call }) => call);
    const read = await readWindows(tx, tenant, chargesOf(bills), calls, toRemember ? MARKS_TO_REMEMBER : 1);
    this.remembered.noteRead(tenant, read);
    return new Judgement(read, bills, read.known);
  }

  /**
   * Judges the bills with no read, if all their windows can be guessed and all of them pass. Write the entries with
   * their `parts`, under `lockCalls`.
   */
  guess(tenant: string, bills: readonly Bill[]): Judgement | undefined {
    const guessed = this.remembered.guess(tenant, chargesOf(bills));
    const judgement = guessed && new Judgement(guessed, bills);
    return judgement?.intents.size === bills.length ? judgement : undefined;
  }

  /** Call it once the judgement's entries are committed. */
  remember(judgement: Judgement): void {
    this.remembered.keep(judgement.after());
  }

  /** Brings the tenant's meters up to date, and gives the charges in the form that is stored. */
  private async stored(tenant: string, revision: number, charges: readonly Charge[]): Promise<Charge[]> {
    await this.meters.catchUp(tenant, revision);
    return Promise.all(
      charges.map(async (charge) => ({ ...charge, bucket: await bucketId(this.keyedHash, tenant, charge) })),
    );
  }
}

function chargesOf(bills: readonly Bill[]): Charge[] {
  return bills.flatMap(({ charges }) => charges);
}
