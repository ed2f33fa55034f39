import { Injectable } from '@nestjs/common';
import { newId } from '@toolgate/contracts';
import { Database, type Transaction } from '../platform/database/database';
import { inSeconds, NOW, STATEMENT_START } from '../platform/database/database-clock';
import { SecretBox } from '../platform/secrets/secret-box';

/** Longer than an attempt may take. A delivery whose attempt died with its process is due again after this. */
const LEASE_SECONDS = 15;
/** So that a slow receiver cannot occupy every sender. */
const ATTEMPTS_PER_WEBHOOK = 4;
const MAX_DELAY_SECONDS = 3600;
/** With the delays below, about a day. */
const MAX_FAILURES = 36;

/** One try at a delivery. `failures` tells it from earlier and later tries. */
export interface Attempt {
  id: string;
  failures: number;
}

export interface Delivery extends Attempt {
  tenant: string;
  name: string;
  body: string;
}

const contextOf = (id: string | undefined): string => `webhook-deliveries/${id}`;

/** Deliveries and their retry schedule. They live in the database, so no restart and no loss of Redis drops one. */
@Injectable()
export class Outbox {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
  ) {
    box.register({ table: 'webhook_deliveries', column: 'body', key: ['id'], context: (row) => contextOf(row.id) });
  }

  async add(tx: Transaction, tenant: string, name: string, body: string): Promise<void> {
    const id = newId('msg');
    await tx.$executeRaw`
      INSERT INTO webhook_deliveries (id, tenant, name, body, due_at, leased_until)
      VALUES (${id}, ${tenant}, ${name}, ${this.box.seal(body, contextOf(id))}, ${NOW}, ${NOW})`;
  }

  /** Leases what is due. A leased delivery becomes its webhook's oldest, and so counts against that webhook. */
  lease(limit: number): Promise<Attempt[]> {
    return this.database.$queryRaw<Attempt[]>`
      UPDATE webhook_deliveries SET leased_until = ${inSeconds(LEASE_SECONDS)}, due_at = 'epoch' WHERE id = ANY (ARRAY(
        SELECT id FROM webhook_deliveries WHERE leased_until <= ${NOW} AND due_at <= ${NOW} AND id IN (
          SELECT oldest.id FROM (SELECT DISTINCT tenant, name FROM webhook_deliveries WHERE due_at <= ${STATEMENT_START}) webhook,
            LATERAL (SELECT id FROM webhook_deliveries WHERE tenant = webhook.tenant AND name = webhook.name
              ORDER BY due_at LIMIT ${ATTEMPTS_PER_WEBHOOK}) oldest)
        ORDER BY due_at LIMIT ${limit} FOR UPDATE SKIP LOCKED))
      RETURNING id, failures`;
  }

  /** Null if the attempt has already been made. */
  async read(attempt: Attempt): Promise<Delivery | null> {
    const row = await this.database.webhookDelivery.findUnique({ where: attempt });
    return row && { ...row, body: this.box.open(row.body, contextOf(row.id)) };
  }

  async remove({ id }: Attempt): Promise<void> {
    await this.database.webhookDelivery.deleteMany({ where: { id } });
  }

  /** Schedules the next try, doubling the delay from one second. Resolves to false if it gives up instead. */
  async retry({ id, failures }: Attempt): Promise<boolean> {
    if (failures + 1 >= MAX_FAILURES) return this.remove({ id, failures }).then(() => false);
    await this.database.$executeRaw`
      UPDATE webhook_deliveries SET failures = failures + 1, leased_until = ${NOW},
        due_at = ${inSeconds(Math.min(2 ** failures, MAX_DELAY_SECONDS))}
      WHERE id = ${id} AND failures = ${failures}`;
    return true;
  }
}
