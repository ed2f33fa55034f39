import { Injectable } from '@nestjs/common';
import { storableName, type DeliveryStatus } from '@toolgate/contracts';
import { Database, type Transaction } from '../platform/database/database';
import { NOW } from '../platform/database/database-clock';
import type { Delivery } from './outbox';

type Receiver = Pick<Delivery, 'tenant' | 'name'>;

/** How the tries to reach each receiver of the outbox have gone. */
@Injectable()
export class DeliveryStatuses {
  constructor(private readonly database: Database) {}

  /** `problem` is null for a try that succeeded. */
  async note({ tenant, name }: Receiver, problem: string | null): Promise<void> {
    await (problem === null
      ? this.database.$executeRaw`
          INSERT INTO delivery_statuses (tenant, name, failures, delivered_at) VALUES (${tenant}, ${name}, 0, ${NOW})
          ON CONFLICT (tenant, name) DO UPDATE SET failures = 0, delivered_at = excluded.delivered_at`
      : this.database.$executeRaw`
          INSERT INTO delivery_statuses (tenant, name, failures, error, error_at)
          VALUES (${tenant}, ${name}, 1, ${storableName(problem)}, ${NOW})
          ON CONFLICT (tenant, name) DO UPDATE
          SET failures = delivery_statuses.failures + 1, error = excluded.error, error_at = excluded.error_at`);
  }

  async read(where: Receiver): Promise<DeliveryStatus> {
    const row = await this.database.deliveryStatus.findFirst({ where });
    return {
      waiting: await this.database.webhookDelivery.count({ where }),
      delivered_at: row?.delivered_at?.toISOString() ?? null,
      failures: row?.failures ?? 0,
      last_error: row?.error_at ? { time: row.error_at.toISOString(), message: row.error ?? '' } : null,
    };
  }

  /** For a receiver that is new, deleted or at another address. */
  async forget(tx: Transaction, where: Receiver): Promise<void> {
    await tx.deliveryStatus.deleteMany({ where });
  }
}
