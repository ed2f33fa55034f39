import type { SpendingReport, Tally } from '@toolgate/contracts';
import type { Charge } from '@toolgate/providers';

/** What is kept while the policy app is down. Past it, usage is summed without its user, and timelines lack rounds. */
const MAX_ENTRIES = 20_000;
const DAY_MS = 86_400_000;

const NOTHING = {
  requests: 0,
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  reasoning_tokens: 0,
  cost: 0,
  estimated_requests: 0,
  unpriced_requests: 0,
};

/** Sums charges until the next report, so that a busy key costs the database one row, and not one for each request. */
export class Tallies {
  /** How many charges wait. */
  count = 0;
  private tallies = new Map<string, Tally>();
  private rounds: SpendingReport['rounds'] = [];

  add({ spender: { tenant, key, user, arrived_at }, runId, by, counts, cost, estimated }: Charge): void {
    const now = Date.now();
    const dayNumber = Math.floor(now / DAY_MS);
    const { provider, model } = by;
    if (runId !== undefined && this.rounds.length < MAX_ENTRIES) {
      this.rounds.push({ tenant, run_id: runId, time: new Date(now).toISOString(), ...by, ...counts, cost, estimated });
    }

    // No name holds a NUL.
    const place = `${tenant}\0${key}\0${dayNumber}\0${provider}\0${model}\0`;
    if (this.tallies.size >= MAX_ENTRIES && !this.tallies.has(place + user)) user = '';
    let tally = this.tallies.get(place + user);
    if (!tally) {
      const day = new Date(now).toISOString().slice(0, 10);
      this.tallies.set(place + user, (tally = { tenant, key, user, day, provider, model, ...NOTHING }));
    }
    this.count++;
    tally.arrived_at = Math.max(tally.arrived_at ?? 0, arrived_at ?? now);
    tally.requests++;
    tally.input_tokens += counts.input_tokens;
    tally.output_tokens += counts.output_tokens;
    tally.cache_read_tokens += counts.cache_read_tokens;
    tally.cache_write_tokens += counts.cache_write_tokens;
    tally.reasoning_tokens += counts.reasoning_tokens;
    tally.cost += cost ?? 0;
    tally.estimated_requests += Number(estimated);
    tally.unpriced_requests += Number(cost === null);
  }

  take(): Pick<SpendingReport, 'tallies' | 'rounds'> {
    const taken = { tallies: [...this.tallies.values()], rounds: this.rounds };
    [this.tallies, this.rounds] = [new Map<string, Tally>(), []];
    this.count = 0;
    return taken;
  }
}
