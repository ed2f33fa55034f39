import { ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@toolgate/testing';
import type { Apps } from './apps';
import type { Reply } from './ask';
import type { Draw } from './draw';
import type { Fault } from './faults';
import type { Findings } from './findings';
import type { Stage } from './stage';

const RECOVERY_MS = 90_000;
const SNIP_EVERY_MS = 2000;
const SNIP_MS = 40;

/** From the start of a fault until every process served again. */
export interface Outage {
  fault: Fault;
  from: number;
  until: number;
  line: string;
}

let probes = 0;

/** Holds a fault until requests made during it are answered, so that one that waits for its end counts as hung. */
export async function inflict(fault: Fault, stage: Stage, apps: Apps, findings: Findings): Promise<Outage> {
  const { gateways, policies } = stage.cluster;
  const probe = (gateway: number): Promise<Reply> =>
    apps.send(gateway, {
      tenant: stage.tenants[0]!,
      id: `probe-${probes++}`,
      user: 'probe',
      tools: ['book'],
      retries: 'plain',
    });

  const from = Date.now();
  const end = await fault.begin();
  const [during] = await Promise.all([probe(fault.gateway), sleep(fault.leastMs)]);
  if (!(await end())) findings.add('untested', `${fault.name}: it did not happen`);

  const ended = Date.now();
  const serves = async (gateway: number): Promise<void> => {
    const reply = await probe(gateway);
    ok(reply.kind === 'answer' && reply.calls[0]?.outcome === 'ok', `gateway ${gateway + 1}: ${describe(reply)}`);
  };
  const isReady = async (url: string): Promise<void> =>
    ok((await fetch(`${url}/readyz`, { method: 'HEAD' })).ok, `${url} is not ready`);
  const checks = [
    ...[...gateways, ...policies].map((plane) => () => isReady(plane.url)),
    ...[0, 1].map((gateway) => () => serves(gateway)),
  ];
  await Promise.all(checks.map((check) => eventually(check, { timeoutMs: RECOVERY_MS }))).catch((cause: unknown) => {
    throw new Error(`No recovery after "${fault.name}": ${String(cause)}`);
  });

  const until = Date.now();
  const line = outageLine(fault.name, describe(during), seconds(until - ended));
  return { fault, from, until, line };
}

export function outageLine(fault: string, meanwhile: string, recovery: string): string {
  return fault.padEnd(30) + meanwhile.padEnd(34) + recovery;
}

/** All the while, one link at a time delivers requests, loses their answers, and resets. Gives how many it reset. */
export async function snipLinks({ links }: Stage, draw: Draw, until: AbortSignal): Promise<number> {
  const choices = [
    links.desk,
    ...links.gateways.flatMap(({ policies }) => policies),
    ...links.policies.map(({ postgres }) => postgres),
  ];
  let reset = 0;
  for (let snip = 0; !until.aborted; snip++) {
    const link = choices[snip % choices.length]!;
    if (!link.losing) {
      link.lose('answers');
      await sleep(SNIP_MS);
      if (link.losing === 'answers') reset += link.mend();
    }
    await sleep(SNIP_EVERY_MS * 2 * draw('snip', snip));
  }
  return reset;
}

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

function describe(reply: Reply): string {
  if (reply.kind === 'answer') return `200, call ${reply.calls[0]?.outcome}, ${seconds(reply.ms)}`;
  return `${reply.kind === 'refusal' ? `${reply.status} ${reply.code}` : reply.kind}, ${seconds(reply.ms)}`;
}
