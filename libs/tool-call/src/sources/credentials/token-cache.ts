import type { TokenSource } from '@toolgate/mcp-transport';

export type Rejection = Parameters<TokenSource>[0];

/** A token this close to its end is not presented. */
const EXPIRY_MARGIN_MS = 5000;

/** Keeps one token until it expires or the source refuses it. Callers share a fetch. */
export class TokenCache<Issued extends { token: string; expires_at: string | null }> {
  private held: { issued: Issued; until: number } | undefined;
  private fetching: Promise<Issued> | undefined;

  constructor(private readonly fetch: (rejected: Rejection) => Promise<Issued>) {}

  async get(rejected: Rejection): Promise<Issued> {
    // A fetch that is under way may not know of the refusal, and bring the same token back.
    if (rejected && this.fetching) await this.fetching;
    if (this.held?.issued.token === rejected?.token) this.held = undefined;
    if (this.held && Date.now() < this.held.until) return this.held.issued;
    return (this.fetching ??= this.refill(rejected).finally(() => (this.fetching = undefined)));
  }

  private async refill(rejected: Rejection): Promise<Issued> {
    const issued = await this.fetch(rejected);
    const { expires_at } = issued;
    this.held = { issued, until: expires_at === null ? Infinity : Date.parse(expires_at) - EXPIRY_MARGIN_MS };
    return issued;
  }
}
