import { equal } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { verifyExport } from '@toolgate/audit-chain';
import { eventually, startSinkReceiver, type SinkReceiver } from '@toolgate/testing';
import type { Draw } from './draw';
import type { Findings } from './findings';
import type { Stage } from './stage';

const UP_MS = 20_000;
const DOWN_MS = 10_000;
const LOST_ANSWERS = 0.1;

/** Each tenant's sink, at one receiver that is down for a third of the time and loses some of its answers. */
export class Copies {
  readonly counts = { outages: 0, events: 0, repeats: 0 };

  private constructor(
    private readonly stage: Stage,
    private readonly receiver: SinkReceiver,
  ) {}

  static async start(stage: Stage, draw: Draw): Promise<Copies> {
    const receiver = await startSinkReceiver();
    receiver.answer = () => (draw('sink', receiver.kept.length) < LOST_ANSWERS ? 'lose' : { status: 204 });
    for (const { name, path } of stage.tenants) {
      await stage.admin().put(`${path}/sinks/copy`, { kind: 'http', url: `${receiver.url}/${name}` });
    }
    return new Copies(stage, receiver);
  }

  /** Leaves the receiver up. */
  async interrupt(until: AbortSignal): Promise<void> {
    const rest = (ms: number): Promise<void> => sleep(ms, undefined, { signal: until }).catch(() => {});
    for (await rest(UP_MS / 2); !until.aborted; await rest(UP_MS)) {
      await this.receiver.stop();
      this.counts.outages++;
      await rest(DOWN_MS);
      // An outgoing connection may have been given its port meanwhile.
      await eventually(() => this.receiver.start(), { timeoutMs: 120_000 });
    }
  }

  /** Verifies each copy against a checkpoint of the whole log, once its sink has caught up unaided. */
  async verify(findings: Findings): Promise<void> {
    for (const { name, path } of this.stage.tenants) {
      const get = (route: string) => eventually(() => this.stage.admin().get(`${path}/${route}`));
      const [checkpoint, publicKey] = [await get('audit/checkpoint'), await get('audit/public-key')];
      const caughtUp = async (): Promise<void> => equal((await get('sinks/copy/status')).lag_events, 0);
      await eventually(caughtUp, { timeoutMs: 120_000 }).catch(() =>
        findings.add('unrecovered', `the sink of ${name}`),
      );
      const lines = this.receiver.lines(`/${name}`);
      const result = await verifyExport(lines, JSON.stringify(checkpoint), JSON.stringify(publicKey));
      if (!result.ok) findings.add('copy', { tenant: name, message: result.message });
      else {
        this.counts.events += result.verified;
        this.counts.repeats += result.repeated;
      }
    }
  }
}
