import { ok } from 'node:assert';
import { createInterface } from 'node:readline';
import { verifyExport } from '@toolgate/audit-chain';
import { request } from 'undici';
import type { Tenant } from '../../harness';
import { eventsOf } from './made-up-calls';
import { pageFilters } from './page-filters';
import { median, memoryDuring, repeat, storeEvents, type Stage } from './stage';

const CALLS_PER_WRITE = 500;

/** A million calls, each an intent and an outcome, which the policy app seals, chains and indexes as it does any. */
export async function largeLog(stage: Stage): Promise<void> {
  const count = Math.ceil(stage.sized(1_000_000) / CALLS_PER_WRITE) * CALLS_PER_WRITE;
  const tenant = await stage.toolgate.admin.createTenant();
  const start = performance.now();
  await repeat(count / CALLS_PER_WRITE, 2, (write) => storeCalls(stage, tenant, write * CALLS_PER_WRITE));
  await tenant.calls({ limit: '1' });
  stage.report(`storing ${count} calls`, (count / (performance.now() - start)) * 1000, 'a second');
  await pageFilters(stage, tenant, count);
  await exportAll(stage, tenant, count);
}

async function storeCalls(stage: Stage, tenant: Tenant, first: number): Promise<void> {
  const events = Array.from({ length: CALLS_PER_WRITE }, (_, offset) => eventsOf(tenant.name, first + offset)).flat();
  await storeEvents(stage, tenant, events);
}

/** The reader verifies each line as it comes, so the policy app must also wait for it. */
async function exportAll({ toolgate: { admin, policies }, report }: Stage, { path }: Tenant, count: number) {
  const checkpoint = await admin.get(`${path}/audit/checkpoint`);
  const publicKey = await admin.get(`${path}/audit/public-key`);
  ok(checkpoint.seq >= 2 * count, 'The chain is shorter than what was stored.');
  const start = performance.now();
  const samples = await memoryDuring(policies[0], async () => {
    const headers = { authorization: `Bearer ${admin.token}` };
    const { body } = await request(`${admin.url}/admin/v1${path}/audit/export`, { headers });
    const lines = createInterface({ input: body })[Symbol.asyncIterator]();
    const verdict = await verifyExport(lines, JSON.stringify(checkpoint), JSON.stringify(publicKey));
    ok(verdict.ok, verdict.message);
  });
  const third = Math.ceil(samples.length / 3);
  report(`exporting and verifying ${checkpoint.seq} events`, (performance.now() - start) / 1000, 's');
  report('memory before the export', samples[0]!, 'MB');
  report('  its peak above that', Math.max(...samples) - samples[0]!, 'MB', 150);
  report('  its last third above its first', median(samples.slice(-third)) - median(samples.slice(0, third)), 'MB', 50);
}
