import { memoize, type ProviderPolicy } from '@toolgate/contracts';
import type { DeltaListener, ModelRequest, Round, RoundInput, ToolDefinition } from '@toolgate/conversation';
import { LRUCache } from 'lru-cache';
import type { RoundOptions } from '../model';
import type { ProviderProfile } from '../provider-profile';
import { needsChat } from '../responses-route';
import { roundSender, type RoundSender, type Terms } from '../round-sender';
import type { Upstream } from '../upstream';
import { findRemedy } from './find-remedy';

/** For one request. Each costs a refused request, which no provider bills. */
const MAX_REMEDIES = 8;

/** By model. A server may be upgraded, so what it refused is tried again after an hour. */
const lessonsOf = memoize<ProviderPolicy, LRUCache<string, Partial<ProviderProfile>>>(
  () => new LRUCache({ max: 64, ttl: 3_600_000 }),
);

/** Sends a request's rounds. When the provider refuses something that can be put another way, it asks again at once. */
export class AdaptingModel {
  /** Those that are known before the first round. */
  readonly warnings: readonly string[];
  private terms: Terms;
  private sender: RoundSender;
  private remedies = 0;
  private readonly later = new Set<string>();
  /** Kept for later requests only when a round has succeeded with them. */
  private lessons: Partial<ProviderProfile> | undefined;

  constructor(
    private readonly upstream: Upstream,
    request: ModelRequest,
    tools: readonly ToolDefinition[],
  ) {
    const learned = lessonsOf(upstream.provider).get(request.model);
    let profile = learned ? { ...upstream.address.profile, ...learned } : upstream.address.profile;
    if (profile.responses !== 'none' && needsChat(request)) profile = { ...profile, responses: 'none' };
    this.terms = { profile, request, tools, plainSchemas: false, staleTurns: 0 };
    this.sender = roundSender(upstream, this.terms);
    this.warnings = this.sender.warnings;
  }

  async round(input: RoundInput, options: RoundOptions): Promise<Round> {
    const listener = options.onDelta;
    let delivered = false;
    const onDelta: DeltaListener | undefined = listener && ((delta) => ((delivered = true), listener(delta)));
    for (;;) {
      try {
        return this.succeeded(await this.sender.send(input, { ...options, onDelta }));
      } catch (error) {
        if (delivered || !this.adapt(error, input)) throw error;
      }
    }
  }

  private adapt(error: unknown, { turns }: RoundInput): boolean {
    const { terms, sender } = this;
    const remedy = this.remedies < MAX_REMEDIES && findRemedy(error, { terms, sender, turns });
    if (!remedy) return false;
    const { change, lesson, warning } = remedy;
    this.remedies++;
    this.terms = { ...terms, profile: { ...terms.profile, ...lesson }, ...change };
    this.sender = roundSender(this.upstream, this.terms);
    if (lesson) this.lessons = { ...this.lessons, ...lesson };
    if (warning) this.later.add(warning);
    for (const each of this.sender.warnings) if (!this.warnings.includes(each)) this.later.add(each);
    return true;
  }

  private succeeded(round: Round): Round {
    if (this.lessons) {
      const known = lessonsOf(this.upstream.provider);
      const { model } = this.terms.request;
      known.set(model, { ...known.get(model), ...this.lessons });
      this.lessons = undefined;
    }
    return this.later.size > 0 ? { ...round, warnings: [...this.later, ...(round.warnings ?? [])] } : round;
  }
}
