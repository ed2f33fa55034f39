import { Injectable } from '@nestjs/common';
import { newId } from '@toolgate/contracts';
import { Database, type Transaction } from '../platform/database/database';
import { inSeconds, NOW, STATEMENT_START } from '../platform/database/database-clock';
import { PREPARED } from '../platform/database/statement-name';
import { SecretBox } from '../platform/secrets/secret-box';

/** Longer than one request to a receiver may take. A delivery whose replica died is due again after this. */
export const LEASE_SECONDS = 20;
/** Deliveries to one webhook that are leased at once, across all replicas, so that a slow receiver delays no other. */
const LEASES_PER_WEBHOOK = 4;
const MAX_DELAY_SECONDS = 3600;
/** The most that is added to a delay at random, as a share of it, so that what failed together is not tried together. */
const JITTER = 0.25;
const MAX_PAUSE_SECONDS = 24 * 3600;
/** With the delays below, about three days. */
const MAX_FAILURES = 80;
/** Few, since each may hold a mebibyte of arguments. */
const PAGE_DELIVERIES = 50;

/** Runs `work` in a transaction of its own. */
export type Step = (work: (tx: Transaction) => Promise<unknown>) => Promise<void>;

/** One event that is owed to one webhook, or to another receiver that the dispatcher has a route for. */
export interface Delivery {
  id: string;
  tenant: string;
  /** The webhook's name. */
  name: string;
  sealed_body: string;
  /** How many tries had failed when it was leased. */
  failures: number;
}

const contextOf = (id: string | undefined): string => `webhook-deliveries/${id}`;

/** Deliveries and their retry schedule. They live in the database, so no restart drops one. */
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

  /**
   * Leases up to `limit` due deliveries, each to one replica. Only a webhook's oldest few are considered. A lease sets
   * `due_at` to the epoch, so those that are being sent stay among the oldest and count against their webhook.
   * A delivery that is neither due nor free has paused its webhook: see `retry`.
   */
  lease(limit: number): Promise<Delivery[]> {
    return this.database.$queryRaw<Delivery[]>`${PREPARED}
      UPDATE webhook_deliveries SET leased_until = ${inSeconds(LEASE_SECONDS)}, due_at = 'epoch' WHERE id = ANY (ARRAY(
        SELECT id FROM webhook_deliveries WHERE leased_until <= ${NOW} AND due_at <= ${NOW} AND id IN (
          SELECT oldest.id FROM (SELECT DISTINCT tenant, name FROM webhook_deliveries WHERE due_at <= ${STATEMENT_START}) webhook,
            LATERAL (SELECT id FROM webhook_deliveries WHERE tenant = webhook.tenant AND name = webhook.name
              ORDER BY due_at LIMIT ${LEASES_PER_WEBHOOK}) oldest
          WHERE NOT EXISTS (SELECT 1 FROM webhook_deliveries WHERE tenant = webhook.tenant AND name = webhook.name
            AND due_at > ${STATEMENT_START} AND leased_until > ${STATEMENT_START}))
        ORDER BY due_at LIMIT ${limit} FOR UPDATE SKIP LOCKED))
      RETURNING id, tenant, name, body AS sealed_body, failures`;
  }

  bodyOf({ id, sealed_body }: Delivery): string {
    return this.box.open(sealed_body, contextOf(id));
  }

  async remove({ id }: Delivery): Promise<void> {
    await this.database.webhookDelivery.deleteMany({ where: { id } });
  }

  /** Removes the tenant's deliveries whose body passes the test. */
  async removeIf(tenant: string, test: (body: string) => boolean, inTransaction: Step): Promise<void> {
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: { id: string; body: string }[] = await this.database.webhookDelivery.findMany({
        where: { tenant, id: { gt: after } },
        select: { id: true, body: true },
        orderBy: { id: 'asc' },
        take: PAGE_DELIVERIES,
      });
      const ids = page.flatMap(({ id, body }) => (test(this.box.open(body, contextOf(id))) ? id : []));
      if (ids.length > 0) await inTransaction((tx) => tx.webhookDelivery.deleteMany({ where: { id: { in: ids } } }));
      after = page.at(-1)?.id;
    }
  }

  /** Gives back a delivery that could not be tried yet. That is no failure. */
  async postpone({ id }: Delivery): Promise<void> {
    await this.database.$executeRaw`
      UPDATE webhook_deliveries SET leased_until = ${NOW}, due_at = ${inSeconds(1)} WHERE id = ${id}`;
  }

  /** Ends a webhook's pause, and the waits of its deliveries. */
  async makeDue(tx: Transaction, tenant: string, name: string): Promise<void> {
    await tx.$executeRaw`
      UPDATE webhook_deliveries SET leased_until = ${NOW}, due_at = ${NOW}
      WHERE tenant = ${tenant} AND name = ${name} AND due_at > ${STATEMENT_START}`;
  }

  /**
   * Schedules the next try, doubling the delay from one second. Resolves to false if it gives up instead.
   * @param pauseSeconds How long none of this webhook's deliveries is to be leased.
   */
  async retry(delivery: Delivery, pauseSeconds = 0): Promise<boolean> {
    const { id, failures } = delivery;
    if (failures + 1 >= MAX_FAILURES) return this.remove(delivery).then(() => false);
    const pause = Math.min(pauseSeconds, MAX_PAUSE_SECONDS);
    const delay = Math.min(2 ** failures, MAX_DELAY_SECONDS) * (1 + Math.random() * JITTER);
    await this.database.$executeRaw`
      UPDATE webhook_deliveries SET failures = failures + 1, leased_until = ${inSeconds(pause)},
        due_at = ${inSeconds(Math.max(delay, pause))}
      WHERE id = ${id} AND failures = ${failures}`;
    return true;
  }
}
