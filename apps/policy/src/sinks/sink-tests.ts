import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { DeliveryTest } from '@toolgate/contracts';
import { AuditLog } from '../audit/log/audit-log';
import { readHead } from '../audit/log/read-chain';
import { changeEvent, type Author } from '../changes/config-changes';
import { Database } from '../platform/database/database';
import { Cursors } from './cursors';
import { SinkDispatcher } from './sink-dispatcher';
import { Sinks } from './sinks';

/** Longer than a request to a receiver may take. */
const WAIT_MS = 15_000;
const LOOK_EVERY_MS = 100;

/** A test event is an event of the chain and is delivered in its turn, so that the receiver's copy still verifies. */
@Injectable()
export class SinkTests {
  constructor(
    private readonly database: Database,
    private readonly log: AuditLog,
    private readonly sinks: Sinks,
    private readonly cursors: Cursors,
    private readonly dispatcher: SinkDispatcher,
  ) {}

  async test(author: Author, name: string): Promise<DeliveryTest> {
    const { tenant } = author;
    const { seq } = await this.database.$transaction(async (tx) => {
      await this.sinks.require(tx, tenant, name);
      const { revision } = await tx.tenant.findUniqueOrThrow({ where: { name: tenant }, select: { revision: true } });
      await this.cursors.retryNow(tx, tenant, name);
      await this.log.append(tx, [changeEvent({ action: 'test', kind: 'sink', name }, author, revision)]);
      return readHead(tx, tenant);
    });
    for (const deadline = Date.now() + WAIT_MS; ;) {
      this.dispatcher.wake();
      await sleep(LOOK_EVERY_MS);
      const { delivered_seq, failures, last_error } = await this.cursors.status(tenant, name);
      if (delivered_seq >= seq) return { problem: null };
      if (failures > 0 && last_error) return { problem: last_error.message };
      if (Date.now() > deadline) {
        return { problem: `The test event is number ${seq}, and delivery has only reached ${delivered_seq} so far.` };
      }
    }
  }
}
