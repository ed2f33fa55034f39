import { MAX_KEPT_CHARACTERS, type Passage, type RunScope, type RunStore } from '@toolgate/contracts';
import { readsTrusted } from '@toolgate/decision';
import type { Policy } from '@toolgate/tool-call';

/** What the store keeps of a named conversation for `trusted()`. It keeps nothing unless a rule calls that. */
export class StoredPassages {
  private reading: Promise<Passage[]> | undefined;
  private readonly arrivedAt = Date.now();

  constructor(
    private readonly store: RunStore,
    private readonly scope: RunScope,
    private readonly conversation: string,
  ) {}

  /** Oldest first, as they were at this request's first read. Undefined if none are kept. */
  read({ snapshot }: Policy): Promise<Passage[]> | undefined {
    const { scope, conversation } = this;
    return readsTrusted(snapshot.rules) ? (this.reading ??= this.store.passages({ scope, conversation })) : undefined;
  }

  async add({ snapshot }: Policy, passagesOf: () => readonly Passage[]): Promise<void> {
    if (!readsTrusted(snapshot.rules)) return;
    let room = MAX_KEPT_CHARACTERS;
    // Arguments are always kept: without them, a later echo would pass for a result.
    const passages = passagesOf().filter(({ kind, text }) => {
      const fits = kind === 'sent' || text.length <= room;
      if (fits) room -= text.length;
      return fits;
    });
    const { scope, conversation } = this;
    if (passages.length > 0)
      await this.store.keepPassages({ scope, conversation, passages, arrived_at: this.arrivedAt });
  }
}
