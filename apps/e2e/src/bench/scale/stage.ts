import { equal } from 'node:assert';
import type { GatewayEvent } from '@toolgate/contracts';
import { request } from 'undici';
import type { Plane, Tenant, Toolgate } from '../../harness';
import type { Shape } from '../serve-upstream';
import { processUsage, type Usage } from '../process-usage';
import type { Report } from '../report';
import type { Upstream } from '../systems';

/** What one scale check gets: a Toolgate of its own, and mocks that it may reshape. */
export interface Stage {
  toolgate: Toolgate;
  /** For `storeEvents`. */
  internalToken?: string;
  upstream: Upstream;
  shape: Shape;
  /** A full size, cut to the share that was asked for. */
  sized(full: number): number;
  report: Report;
}

export type ScaleCheck = (stage: Stage) => Promise<void>;

export const usageOf = ({ process }: Plane): Usage => processUsage([process.pid!]);

export const bearer = ({ key }: Tenant): Record<string, string> => ({ authorization: `Bearer ${key}` });

/** Runs `job` for each number below `count`, so many at a time. */
export async function repeat(count: number, atOnce: number, job: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const work = async () => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
}

/** Logs events as a gateway would. */
export async function storeEvents(
  { toolgate, internalToken }: Stage,
  { name }: Tenant,
  events: GatewayEvent[],
): Promise<void> {
  const scope = { tenant: name, key: 'app', user: null };
  const { statusCode, body } = await request(`${toolgate.admin.url}/internal/v1/runs/commit`, {
    method: 'POST',
    headers: { authorization: `Bearer ${internalToken}`, 'content-type': 'application/json' },
    body: JSON.stringify({ scope, lease: null, entries: [], events, spend: [], calls: null, release: null }),
  });
  equal(statusCode, 200, await body.text());
}

/** The plane's memory in MB, five times a second for as long as `work` lasts. */
export async function memoryDuring(plane: Plane, work: () => Promise<unknown>): Promise<number[]> {
  const samples = [usageOf(plane).memoryMb];
  const timer = setInterval(() => samples.push(usageOf(plane).memoryMb), 200);
  await work().finally(() => clearInterval(timer));
  return [...samples, usageOf(plane).memoryMb];
}

export const median = (values: number[]): number => [...values].sort((a, b) => a - b)[values.length >> 1]!;
