import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { ACCESS_TOKEN_PREFIX, readUser, ToolgateError, type TokenFacts } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import type { Identity, Policy } from '@toolgate/tool-call';
import { LRUCache } from 'lru-cache';
import { Authenticator, type RequestHeaders, type TokenKind } from '../../auth/authenticator';
import { UserTokens } from '../../auth/user-tokens';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';
import { LookupGate } from '../../policy-link/snapshots/lookup-gate';
import { Snapshots } from '../../policy-link/snapshots/snapshots';

/** Of the claims and ID tokens that are remembered, together. */
const MAX_REMEMBERED_CHARS = 16_000_000;

const refusal = (problem: string): ToolgateError => new ToolgateError('invalid_api_key', `The token ${problem}.`);

/**
 * The access tokens of Toolgate's own authorization server. What the policy app says of one holds until its tenant next
 * changes, as it does when a sign-in is revoked. So a warm request asks nobody, and a revocation is as prompt as a key's.
 */
@Injectable()
export class AccessTokens implements TokenKind {
  private readonly known = new LRUCache<string, Known>({ maxSize: MAX_REMEMBERED_CHARS });
  private readonly reads = new Map<string, Promise<Known>>();
  private readonly gate = new LookupGate();

  constructor(
    @Inject(POLICY_LINK) private readonly link: PolicyLink,
    private readonly snapshots: Snapshots,
    private readonly userTokens: UserTokens,
    authenticator: Authenticator,
  ) {
    authenticator.accept(this);
  }

  recognises(token: string): boolean {
    return token.startsWith(ACCESS_TOKEN_PREFIX);
  }

  async verify(token: string, { resource }: RequestHeaders & { resource?: string }): Promise<Policy> {
    if (resource === undefined) throw refusal('is good only at the MCP endpoint that it was issued for');
    const { facts, policy } = await this.current(token);
    if (Date.now() >= facts.expires_at) throw refusal('has expired');
    if ((facts.resource ?? resource) !== resource) throw refusal('was issued for another URL');
    return policy;
  }

  /** As of the snapshot that the gateway now has. */
  private async current(token: string): Promise<Known> {
    const name = hash('sha256', token);
    const known = this.known.get(name);
    if (known) {
      const { snapshot } = await this.snapshots.current(known.policy);
      if (snapshot === known.policy.snapshot) return known;
    }
    let read = this.reads.get(name);
    if (!read) this.reads.set(name, (read = this.read(token, name).finally(() => this.reads.delete(name))));
    return read;
  }

  private async read(token: string, name: string): Promise<Known> {
    const facts = await this.ask(token, this.known.has(name));
    if (!facts) {
      this.known.delete(name);
      throw refusal('is unknown, or its sign-in has ended');
    }
    const claims = JSON.parse(facts.claims) as JsonObject;
    const user = readUser(facts.issuer, claims);
    if ('problem' in user) throw refusal(user.problem);
    const identity: Omit<Identity, 'issuer'> = {
      ...user,
      claims,
      expiresAt: facts.expires_at,
      token: () => (Date.now() < Number(claims.exp) * 1000 ? facts.id_token : null),
      tokenType: 'id_token',
      confirm: async () => void (await this.current(token)),
    };
    const known = { facts, policy: await this.userTokens.vouch({ tenant: facts.tenant, ...facts.issuer }, identity) };
    // A snapshot that is newer than the facts may be the one that a revocation caused.
    if (known.policy.snapshot.revision <= facts.revision) {
      this.known.set(name, known, { size: facts.claims.length + (facts.id_token?.length ?? 0) + token.length });
    }
    return known;
  }

  /** Tokens that were never good are paced, as unknown keys are. */
  private async ask(token: string, wasGood: boolean): Promise<TokenFacts | null> {
    let facts: TokenFacts | null = null;
    const lookUp = async (): Promise<boolean> =>
      (facts = await this.link.ports.mcpSignIn.readToken({ token })) !== null;
    await (wasGood ? lookUp() : this.gate.run(lookUp));
    return facts;
  }
}

interface Known {
  readonly facts: TokenFacts;
  readonly policy: Policy;
}
