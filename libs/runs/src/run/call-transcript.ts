import {
  scopeOf,
  type CallContext,
  type Caller,
  type CallRecorder,
  type CallState,
  type Principal,
} from '@toolgate/tool-call';
import { resultPassage } from '../history/passages';
import { StoredPassages } from '../history/stored-passages';
import type { EngineParts } from '../ports/engine-parts';

/** What is known of a client that runs its own loop: no message, and only the calls of a conversation that it names. */
export class CallTranscript {
  private readonly stored: StoredPassages | null;

  constructor(
    private readonly engine: EngineParts,
    private readonly principal: Principal,
    { conversation }: CallContext,
  ) {
    this.stored = conversation === null ? null : new StoredPassages(engine.store, scopeOf(principal), conversation);
  }

  readonly read: Caller['transcript'] = async (policy) => {
    const passages = this.stored ? await this.stored.read(policy) : [];
    return () => passages;
  };

  /** Keeps a call's arguments before its intent, so that no parallel call can echo them unnoticed. */
  watching(recorder: CallRecorder): CallRecorder {
    const { stored } = this;
    if (!stored) return recorder;
    const recordDecision: CallRecorder['recordDecision'] = async (decision) => {
      const { nonce, arguments: text } = decision.event;
      if (nonce !== null) await stored.add(await this.principal.policy(), () => [{ kind: 'sent', text }]);
      return recorder.recordDecision(decision);
    };
    return { ...recorder, recordDecision };
  }

  /** A failure is only logged, since the call has been made. */
  async save(state: CallState): Promise<void> {
    // A search has no source, and the names that it finds vouch for nothing.
    if (!this.stored || state.state !== 'settled' || state.summary.source === null) return;
    const tool = { name: `${state.summary.source}/${state.summary.tool}`, untrusted: state.facts.tainted };
    try {
      await this.stored.add(await this.principal.policy(), () => resultPassage(state, tool));
    } catch (err) {
      this.engine.logger.warn({ err }, "A conversation's texts were not kept");
    }
  }
}
