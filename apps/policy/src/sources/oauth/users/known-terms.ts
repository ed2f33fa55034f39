import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { StoredSource } from '../oauth-sealing';
import type { GrantTerms } from '../protocol/oauth-grant';

const TTL_MS = 10 * 60_000;
/** How long a failure is remembered, so that a crowd of users does not cause a discovery each. */
const FAILURE_TTL_MS = 1000;

/** What discovery and registration gave for a source. Its users share that, and it holds nothing of any of them. */
@Injectable()
export class KnownTerms {
  private readonly known = new LRUCache<string, Promise<GrantTerms>>({ max: 2000, ttl: TTL_MS });

  /** `variant`: whatever else the terms depend on. */
  of(source: StoredSource, variant: unknown, find: () => Promise<GrantTerms>): Promise<GrantTerms> {
    const { tenant, label, binding, generation, allow } = source;
    const key = JSON.stringify([tenant, label, binding, generation, allow.entries, variant]);
    const known = this.known.get(key);
    if (known) return known;
    const terms = find();
    this.known.set(key, terms);
    terms.catch(() => {
      if (this.known.peek(key) === terms) this.known.set(key, terms, { ttl: FAILURE_TTL_MS });
    });
    return terms;
  }
}
