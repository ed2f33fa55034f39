import type { RunFacts } from '@toolgate/contracts';

export const NO_FACTS: RunFacts = { called: [], tainted: false };
export const TAINT: RunFacts = { called: [], tainted: true };

export interface KnownFacts {
  readonly facts: RunFacts;
  /** The revision of the named conversation, if `facts` include that conversation's. */
  readonly revision?: number;
}

/** Reads a named conversation, after tainting it if asked to. */
export type ConversationStore = (taint: boolean) => Promise<KnownFacts>;

export function sumFacts(facts: readonly RunFacts[]): RunFacts {
  return { called: facts.flatMap(({ called }) => called), tainted: facts.some(({ tainted }) => tainted) };
}

/** What rules see as `run`: the facts of this run and of its history, joined with those of a named conversation. */
export class RunMemory {
  private readonly called: string[] = [];
  private tainted = false;
  private taintSaved = false;

  constructor(private readonly conversation: ConversationStore | null) {}

  /** The facts of this run and its history alone. Unlike `read`, it never asks the store. */
  own(): RunFacts {
    return { called: [...this.called], tainted: this.tainted };
  }

  async read(): Promise<KnownFacts> {
    if (!this.conversation) return { facts: this.own() };
    const { facts: stored, revision } = await this.conversation(false);
    // The stored facts already count the conversation's own calls. Add only the tools that a history brought from
    // outside it.
    const counted = new Set([...stored.called, ...(stored.earlier ?? []).map(({ tool }) => tool)]);
    const called = [...stored.called, ...this.called.filter((name) => !counted.has(name))];
    return { facts: { ...stored, called, tainted: stored.tainted || this.tainted }, revision };
  }

  add({ called, tainted }: RunFacts): void {
    for (const name of called) this.called.push(name);
    this.tainted ||= tainted;
  }

  /** Passes a taint on to the conversation. Call it before the model or the client is given what caused it. */
  async saveTaint(): Promise<void> {
    if (!this.conversation || !this.tainted || this.taintSaved) return;
    await this.conversation(true);
    this.taintSaved = true;
  }
}
