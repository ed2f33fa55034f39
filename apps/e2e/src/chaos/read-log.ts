import { equal } from 'node:assert';
import { verifyExport } from '@toolgate/audit-chain';
import { AUDIT_QUEUE, type CallRecord } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { Readable } from 'node:stream';
import type { Findings } from './findings';
import type { Stage } from './stage';

export type LoggedCall = CallRecord & { tenant: string };

/** Every call record, once the queue is empty. It verifies each tenant's chain as an auditor would. */
export async function readLog({ cluster, redis, tenants }: Stage, findings: Findings): Promise<LoggedCall[]> {
  const connection = new Redis((await redis.settled()).url);
  const queue = new Queue(AUDIT_QUEUE, { connection });
  const queued = (): Promise<number> => queue.getJobCountByTypes('waiting', 'active', 'delayed', 'failed');
  await eventually(async () => equal(await queued(), 0), { timeoutMs: 60_000 })
    .catch(() => findings.add('unrecovered', 'the audit queue does not empty'))
    .finally(() => queue.close().then(() => connection.disconnect()));

  const calls: LoggedCall[] = [];
  for (const { name, path } of tenants) {
    const get = (route: string) => eventually(() => cluster.admin.get(`${path}/${route}`));
    for (let cursor: string | null = ''; cursor !== null;) {
      const page = await get(`calls?limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
      calls.push(...(page.data as CallRecord[]).map((record) => ({ ...record, tenant: name })));
      cursor = page.next_cursor;
    }
    const [checkpoint, publicKey] = [await get('audit/checkpoint'), await get('audit/public-key')];
    const lines = Readable.from(((await get('audit/export')) as string).trimEnd().split('\n'));
    const { ok, message } = await verifyExport(lines, JSON.stringify(checkpoint), JSON.stringify(publicKey));
    if (!ok) findings.add('chain', { tenant: name, message });
    for (const event of (await get('audit/quarantine')).data) findings.add('chain', event);
  }
  return calls;
}
