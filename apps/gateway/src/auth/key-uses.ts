import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { POLICY_LINK, type PolicyLink } from '../policy-link/policy-link';

const BATCH_MS = 1000;
const REPORT_EVERY_MS = 60_000;

/** Tells the policy app which keys are in use: each at most once a minute, in batches that no request waits for. */
@Injectable()
export class KeyUses implements OnModuleDestroy {
  private readonly reported = new LRUCache<string, true>({ max: 10_000, ttl: REPORT_EVERY_MS, ttlResolution: 0 });
  private readonly batch = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(@Inject(POLICY_LINK) private readonly link: PolicyLink) {}

  note(id: string): void {
    if (this.reported.has(id)) return;
    this.reported.set(id, true);
    this.batch.add(id);
    this.timer ??= setTimeout(() => this.report(), BATCH_MS).unref();
  }

  onModuleDestroy(): void {
    clearTimeout(this.timer);
  }

  /** If the report fails, each key's next request brings another. */
  private report(): void {
    const ids = [...this.batch];
    this.batch.clear();
    this.timer = undefined;
    this.link.ports.feed.keysUsed({ ids }).catch(() => ids.forEach((id) => this.reported.delete(id)));
  }
}
