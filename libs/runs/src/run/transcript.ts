import type { Passage } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import { scopeOf, type CallContext, type Caller, type Principal, type Toolset } from '@toolgate/tool-call';
import { passagesOf } from '../history/passages';
import { StoredPassages } from '../history/stored-passages';
import type { EngineParts } from '../ports/engine-parts';

export interface TranscriptParts extends Pick<Toolset, 'toolOf'> {
  /** The request's history with every earlier round put back, and without the sources' instructions. */
  history(): readonly Turn[];
}

/** What a run's model has been told, for finding where a value came from. Nothing is worked out until it is asked for. */
export class Transcript {
  private readonly stored: StoredPassages | null;
  private history: readonly Turn[] | undefined;
  private ofHistory: Passage[] | undefined;
  private own: readonly Turn[] = [];
  private all: Passage[] | undefined;

  constructor(
    private readonly engine: EngineParts,
    private readonly principal: Principal,
    { conversation }: CallContext,
    private readonly parts: TranscriptParts,
  ) {
    this.stored = conversation === null ? null : new StoredPassages(engine.store, scopeOf(principal), conversation);
  }

  /** `turns` are all that follow the history in the round that begins. */
  beginRound(turns: readonly Turn[]): void {
    this.own = turns;
    this.all = undefined;
  }

  readonly read: Caller['transcript'] = async (policy) => {
    const stored = (await this.stored?.read(policy)) ?? [];
    return () => {
      this.ofHistory ??= this.passagesOf(this.turns());
      // The history may end with calls whose results are the run's own.
      const calling = this.turns().findLast(({ role }) => role === 'assistant');
      this.all ??= this.ofHistory.concat(this.passagesOf(calling ? [calling, ...this.own] : this.own));
      return stored.length > 0 ? stored.concat(this.all) : this.all;
    };
  };

  /** Adds what is new since the model last spoke, and then `lastRound`, to a named conversation. */
  save(lastRound: () => readonly Turn[]): Promise<void> | undefined {
    return this.saveTurns(() => {
      const spoke = this.turns().findLastIndex(({ role }) => role === 'assistant');
      return [...this.turns().slice(Math.max(spoke, 0)), ...this.own, ...lastRound()];
    });
  }

  /** A failure is only logged, since the calls have been made. */
  saveTurns(turns: () => readonly Turn[]): Promise<void> | undefined {
    const { stored } = this;
    if (!stored) return undefined;
    const add = async (): Promise<void> => stored.add(await this.principal.policy(), () => this.passagesOf(turns()));
    return add().catch((err: unknown) => this.engine.logger.warn({ err }, "A conversation's texts were not kept"));
  }

  private turns(): readonly Turn[] {
    return (this.history ??= this.parts.history());
  }

  private passagesOf(turns: readonly Turn[]): Passage[] {
    return passagesOf(turns, this.parts.toolOf);
  }
}
