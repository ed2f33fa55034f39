import { setTimeout as sleep } from 'node:timers/promises';
import type { CallSummary } from '@toolgate/contracts';
import { ask, type Reply, type RetryStyle, type Turn } from './ask';
import { pick, type Draw } from './draw';
import type { Findings } from './findings';
import { isMetered, planOf } from './plans';
import type { Stage } from './stage';

const RETRY_MS = 300;
const GIVE_UP_MS = 120_000;
/** What an outage may be reported as. Each names the part that failed, or says to ask again. */
const CLEAR_CODES = new Set([
  'policy_unavailable',
  'audit_unavailable',
  'limiter_unavailable',
  'run_in_progress',
  'provider_error',
  // A failed discovery, by the name that OpenAI gives it.
  'http_error',
]);

/** The gateways' callers. Each turn is repeated until it ends. */
export class Apps {
  readonly counts = { ended: 0, key: 0, count: 0, plain: 0, retried: 0, streamed: 0, replayed: 0, broken: 0 };
  readonly refusals = new Map<string, number>();
  /** What replies said of each call. */
  readonly told: CallSummary[] = [];
  slowestMs = 0;
  private turns = 0;

  constructor(
    private readonly stage: Stage,
    private readonly draw: Draw,
    private readonly findings: Findings,
    private readonly styles: RetryStyle[],
  ) {}

  /** Ends the turns that it has begun. */
  async run(clients: number, until: AbortSignal): Promise<void> {
    const client = async (): Promise<void> => {
      while (!until.aborted) await this.take(this.turns++);
    };
    await Promise.all(Array.from({ length: clients }, client));
  }

  /** One request, and the checks that need only its reply. */
  async send(gateway: number, turn: Turn, leaveAfterMs?: number): Promise<Reply> {
    const reply = await ask(this.stage.cluster.gateways[gateway]!.url, turn, leaveAfterMs);
    const example = { tenant: turn.tenant.name, turn: turn.id, reply };
    this.slowestMs = Math.max(this.slowestMs, reply.ms);
    if (reply.kind === 'hung') this.findings.add('hung', example);
    if (reply.kind === 'broken') this.counts.broken++;
    if (reply.kind === 'refusal') {
      const code = String(reply.code);
      this.refusals.set(code, (this.refusals.get(code) ?? 0) + 1);
      if (!(CLEAR_CODES.has(code) || isOverBudget(turn, reply)) || !reply.message)
        this.findings.add('unclear', example);
    }
    if (reply.kind === 'answer' && reply.status === 'completed') {
      this.told.push(...reply.calls);
      // The model and each result carry the mark of the tenant and turn that they were made for.
      const marks = reply.text.match(/<\w+ [\w-]+>/g) ?? [];
      const results = reply.calls.filter(({ outcome }) => outcome === 'ok').length;
      if (marks.length !== results + 1 || marks.some((mark) => mark !== `<${turn.tenant.name} ${turn.id}>`)) {
        this.findings.add('crossed', example);
      }
    }
    return reply;
  }

  private async take(number: number): Promise<void> {
    const { tenants } = this.stage;
    const plan = planOf(Math.floor(number / tenants.length), this.draw);
    const chance = (label: string): number => this.draw(label, number);
    const held = plan.tools.includes('refund');
    const turn: Turn = {
      tenant: tenants[number % tenants.length]!,
      ...plan,
      retries: pick(this.styles, chance('retries')),
      stream: chance('stream') < 0.3,
      waitSeconds: held && chance('wait') < 0.5 ? 1 : undefined,
    };
    const gateway = pick([0, 1], chance('gateway'));
    if (turn.stream) this.counts.streamed++;
    // A client that hangs up just as its reply leaves, or asks twice on purpose, has to say that it is the same turn.
    // One under a budget stays: a round that is left has no count, so the budget could only estimate it.
    const odds = (label: string): number => (turn.retries === 'plain' || isMetered(turn.user) ? 1 : chance(label));
    const races = odds('race') < 0.04;
    if (odds('leave') < 0.06 || races) await this.send(gateway, turn, Math.ceil(chance('patience') * 200));
    await Promise.all([this.finish(gateway, turn), races && this.finish(gateway + 1, turn)]);
    if (odds('replay') < 0.06) {
      await this.finish(gateway + 1, turn);
      this.counts.replayed++;
    }
    this.counts[turn.retries]++;
    this.counts.ended++;
  }

  private async finish(gateway: number, turn: Turn): Promise<void> {
    const deadline = Date.now() + GIVE_UP_MS;
    for (; ; await sleep(RETRY_MS)) {
      const reply = await this.send(gateway++ % 2, turn);
      if ((reply.kind === 'answer' && reply.status === 'completed') || isOverBudget(turn, reply)) return;
      if (reply.kind === 'answer') turn.runId = reply.runId;
      else if (turn.retries === 'plain') this.counts.retried++;
      if (Date.now() > deadline) return this.findings.add('unrecovered', { turn: turn.id, reply });
    }
  }
}

function isOverBudget({ user }: Turn, reply: Reply): boolean {
  return isMetered(user) && reply.kind === 'refusal' && reply.code === 'budget_exceeded';
}
