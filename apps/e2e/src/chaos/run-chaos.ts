import { setTimeout as sleep } from 'node:timers/promises';
import { Apps } from './apps';
import { compare, forbiddenBy, type Evidence } from './compare';
import { Copies } from './copies';
import { seededDraw } from './draw';
import { faultsOf } from './faults';
import { Findings } from './findings';
import { inflict, outageLine, seconds, snipLinks, type Outage } from './inflict';
import { readLedger, type ToolName } from './ledger';
import { Members } from './members';
import { BUDGET_TOKENS } from './plans';
import { readLog } from './read-log';
import { startStage, type Stage } from './stage';

export interface ChaosOptions {
  seed: number;
  /** The least number of turns. The faults are spread evenly among them. */
  turns: number;
  /** How often each kind of fault happens. Passes take turns between the replicas. */
  passes: number;
  clients: number;
  /** Whether a third of the turns have an `Idempotency-Key`. Otherwise no request has one. */
  keys?: boolean;
}

/** Prints as it goes, and resolves to whether the run was clean. */
export async function runChaos({ seed, turns, passes, clients, keys }: ChaosOptions): Promise<boolean> {
  const started = Date.now();
  const draw = seededDraw(seed);
  const findings = new Findings();
  const stage = await startStage(draw);
  const faults = Array.from({ length: passes }, (_, pass) =>
    faultsOf(stage, (seed + pass) % 2).sort((a, b) => draw(pass, a.name) - draw(pass, b.name)),
  ).flat();
  const apps = new Apps(stage, draw, findings, keys ? ['key', 'count', 'plain'] : ['count', 'plain']);
  const members = new Members(stage, draw);
  const copies = await Copies.start(stage, draw);
  const [faultsOver, turnsOver] = [new AbortController(), new AbortController()];
  const outages: Outage[] = [];

  async function inflictAll(): Promise<void> {
    console.log(outageLine('Fault', 'Meanwhile', 'Recovery'));
    for (const [index, fault] of [...faults, undefined].entries()) {
      while (apps.counts.ended < (turns * (index + 1)) / (faults.length + 1)) await sleep(20);
      if (!fault) break;
      outages.push(await inflict(fault, stage, apps, findings));
      console.log(outages.at(-1)!.line);
    }
    faultsOver.abort();
  }

  try {
    const [snipped] = await Promise.all([
      snipLinks(stage, draw, faultsOver.signal),
      inflictAll(),
      copies.interrupt(faultsOver.signal),
      apps.run(clients, faultsOver.signal).then(() => turnsOver.abort()),
      members.run(turnsOver.signal),
    ]);
    // A gateway that stops in good order has no call under way and no event left to hand over.
    for (const code of await Promise.all(stage.cluster.gateways.map(({ process }) => process.stop()))) {
      if (code !== 0) findings.add('unrecovered', `a gateway ended with ${code}`);
    }
    const evidence: Evidence = {
      ledger: readLedger(stage.ledgerPath),
      log: await readLog(stage, findings),
      told: apps.told,
      approvedAt: members.approvedAt,
      billed: stage.provider.billed,
      withdrawals: members.withdrawals,
      cutOff: outages.filter(({ fault }) => fault.cutsOff),
    };
    compare(evidence, findings);
    await copies.verify(findings);

    console.log(`\nSeed ${seed}, ${faults.length} faults, ${seconds(Date.now() - started)}`);
    for (const [title, count] of Object.entries(coverage(stage, apps, copies, evidence, snipped))) {
      console.log(`${String(count).padStart(6)} ${title}`);
      if (count === 0) findings.add('untested', `no ${title}`);
    }
    const codes = Array.from(apps.refusals, ([code, count]) => `${count} ${code}`).join(', ');
    console.log(`Refusals: ${codes}. The slowest request took ${seconds(apps.slowestMs)}.\n`);
  } catch (error) {
    findings.add('unrecovered', String(error));
    findings.add('untested', 'the run ended before the ledger was compared with the log');
    console.error(stage.cluster.logs().slice(-4000));
  }
  await stage.stop();
  console.log([...findings.lines(), findings.clean ? 'Clean' : 'FAILED'].join('\n'));
  return findings.clean;
}

/** What the run put to the test. A zero here fails it. */
function coverage(
  stage: Stage,
  apps: Apps,
  copies: Copies,
  evidence: Evidence,
  snipped: number,
): Record<string, number> {
  const { ledger, log } = evidence;
  const ran = new Set(ledger.map(({ callId }) => callId));
  const runsOf = (name: ToolName): number => ledger.filter(({ tool }) => tool === name).length;
  return {
    ...(apps.counts.key > 0 && { 'turns with an idempotency key': apps.counts.key }),
    'turns whose retries carry a count': apps.counts.count,
    'turns whose retries carry nothing': apps.counts.plain,
    'retries that carried nothing': apps.counts.retried,
    'turns streamed': apps.counts.streamed,
    'turns replayed': apps.counts.replayed,
    'requests whose connection broke': apps.counts.broken,
    'requests refused': [...apps.refusals.values()].reduce((sum, count) => sum + count, 0),
    'connections between processes that lost an answer': snipped,
    'calls that the server ran': ledger.length,
    'of them approved by two members first': runsOf('refund'),
    "of them with a user's own token": runsOf('peek'),
    'of them payments under a cap': runsOf('pay'),
    'of them logged as unknown': log.filter(({ id, outcome }) => outcome === 'unknown' && ran.has(id)).length,
    'of them to the withdrawn tool, while it was allowed or within the bound': runsOf('purge'),
    'calls to that tool asked for past the bound': stage.provider.purgesAsked.filter((args) =>
      forbiddenBy(evidence, args, args.asked_at),
    ).length,
    'payments that a cap denied': log.filter(({ tool, decision }) => tool === 'pay' && decision === 'denied').length,
    'budgets that were spent in full': [...evidence.billed.values()].filter((tokens) => tokens >= BUDGET_TOKENS).length,
    "renewals of users' tokens": stage.accounts.renewals,
    'call records': log.length,
    "outages of the sinks' receiver": copies.counts.outages,
    'events in its verified copies': copies.counts.events,
    'repeats beside them': copies.counts.repeats,
  };
}
