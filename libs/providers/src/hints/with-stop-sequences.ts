import type { Delta, DeltaListener, Round } from '@toolgate/conversation';
import type { SendRound } from '../model';

/** Ends an answer at a stop sequence, for an API that has none. The model itself writes on, and is paid for. */
export function withStopSequences(send: SendRound, given: readonly string[]): SendRound {
  const sequences = given.filter(Boolean);
  if (sequences.length === 0) return send;
  return async (input, options) => {
    const stream = options.onDelta && new StoppingStream(sequences, options.onDelta);
    const round = await send(input, { ...options, onDelta: stream && ((delta) => stream.add(delta)) });
    await stream?.flush();
    return cutRound(round, sequences);
  };
}

function firstStop(text: string, sequences: readonly string[]): { at: number; sequence: string } | undefined {
  const found = sequences.map((sequence) => ({ at: text.indexOf(sequence), sequence })).filter(({ at }) => at >= 0);
  // The one that ends first, which is also the one that a stream meets first.
  return found.sort((a, b) => a.at + a.sequence.length - (b.at + b.sequence.length))[0];
}

function cutRound(round: Round, sequences: readonly string[]): Round {
  const { parts } = round.turn;
  for (const [index, part] of parts.entries()) {
    const stop = part.type === 'text' && firstStop(part.text, sequences);
    if (!stop) continue;
    const before = parts.slice(0, index).filter(({ type }) => type !== 'tool-call');
    return {
      ...round,
      turn: { role: 'assistant', parts: [...before, { ...part, text: part.text.slice(0, stop.at) }] },
      finish: 'stop',
      native: { dialect: 'anthropic', value: { stop_reason: 'stop_sequence', stop_sequence: stop.sequence } },
    };
  }
  return round;
}

/** Holds back the end of the text for as long as it could be the start of a sequence. */
class StoppingStream {
  private held = '';
  private stopped = false;
  private readonly longest: number;

  constructor(
    private readonly sequences: readonly string[],
    private readonly listener: DeltaListener,
  ) {
    this.longest = sequences.reduce((most, { length }) => Math.max(most, length), 0);
  }

  async add(delta: Delta): Promise<void> {
    if (this.stopped) return;
    if (delta.type !== 'text' || delta.opens) await this.flush();
    if (delta.type !== 'text') return this.listener(delta);
    const text = this.held + delta.text;
    const stop = firstStop(text, this.sequences);
    let end = stop?.at ?? Math.max(0, text.length - this.longest + 1);
    if (!stop && /[\uD800-\uDBFF]/.test(text.charAt(end - 1))) end--;
    this.stopped = stop !== undefined;
    this.held = stop ? '' : text.slice(end);
    if (end > 0 || delta.opens) await this.listener({ ...delta, text: text.slice(0, end) });
  }

  async flush(): Promise<void> {
    const text = this.held;
    this.held = '';
    if (text) await this.listener({ type: 'text', text });
  }
}
