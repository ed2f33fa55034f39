import type { Rule, RunFacts } from '@toolgate/contracts';
import { readsRun } from '@toolgate/decision';

export const NO_FACTS: RunFacts = { called: [], tainted: false };

/** Adds facts to those of a named conversation, and returns the sum. */
export type ConversationStore = (facts: RunFacts) => Promise<RunFacts>;

/** What rules see as `run`. A named conversation is read and written only for rules that look at it. */
export class RunMemory {
  private facts = NO_FACTS;

  constructor(private readonly conversation: ConversationStore | null) {}

  async read(rules: readonly Rule[]): Promise<RunFacts> {
    const own = this.facts;
    if (!this.conversation || !readsRun(rules)) return own;
    const stored = await this.conversation(NO_FACTS);
    const known = new Set(stored.called);
    return {
      called: [...stored.called, ...own.called.filter((name) => !known.has(name))],
      tainted: stored.tainted || own.tainted,
    };
  }

  async add(rules: readonly Rule[], facts: RunFacts): Promise<void> {
    this.recall(facts);
    if (this.conversation && readsRun(rules)) await this.conversation(facts);
  }

  /** Takes in the facts of calls that were made earlier or elsewhere. */
  recall({ called, tainted }: RunFacts): void {
    this.facts = { called: [...this.facts.called, ...called], tainted: this.facts.tainted || tainted };
  }
}
