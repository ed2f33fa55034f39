import type { Rule, RunFacts } from '@toolgate/contracts';
import { readsRun } from '@toolgate/decision';

export const NO_FACTS: RunFacts = { called: [], tainted: false };
export const TAINT: RunFacts = { called: [], tainted: true };

/** Adds facts to those of a named conversation, and returns the sum. */
export type ConversationStore = (facts: RunFacts) => Promise<RunFacts>;

/** What rules see as `run`. A named conversation is read and written only for rules that look at it. */
export class RunMemory {
  private readonly called: string[] = [];
  private tainted = false;
  private conversationTainted = false;

  constructor(private readonly conversation: ConversationStore | null) {}

  async read(rules: readonly Rule[]): Promise<RunFacts> {
    const own = this.own();
    return this.conversation && readsRun(rules) ? joined(await this.conversation(NO_FACTS), own) : own;
  }

  /** In a stored conversation, where other requests add too, it returns the facts as they stood just before. */
  async add(rules: readonly Rule[], facts: RunFacts): Promise<RunFacts | undefined> {
    const store = this.conversation && readsRun(rules) ? this.conversation : null;
    const own = store && this.own();
    this.recall(facts);
    if (!store || !own) return undefined;
    const { called, tainted } = await store(facts);
    this.conversationTainted ||= tainted;
    return joined({ called: called.slice(0, called.length - facts.called.length), tainted }, own);
  }

  /** Takes in the facts of calls that were made earlier or elsewhere. */
  recall({ called, tainted }: RunFacts): void {
    for (const name of called) this.called.push(name);
    this.tainted ||= tainted;
  }

  /** Passes a taint that was only recalled on to the conversation. */
  saveTaint(rules: readonly Rule[]): Promise<unknown> | undefined {
    return this.tainted && !this.conversationTainted ? this.add(rules, TAINT) : undefined;
  }

  private own(): RunFacts {
    return { called: [...this.called], tainted: this.tainted };
  }
}

function joined(stored: RunFacts, own: RunFacts): RunFacts {
  const known = new Set(stored.called);
  return {
    called: [...stored.called, ...own.called.filter((name) => !known.has(name))],
    tainted: stored.tainted || own.tainted,
  };
}
