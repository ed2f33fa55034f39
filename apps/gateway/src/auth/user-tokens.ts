import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { issuerLookup, readUser, type IssuerPolicy, type Snapshot } from '@toolgate/contracts';
import type { Identity, Policy } from '@toolgate/tool-call';
import type { JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { Snapshots } from '../policy-link/snapshots/snapshots';
import { IssuerKeys } from './issuer-keys/issuer-keys';
import { badToken, isSignedBy, parseJwt, type ParsedJwt } from './verify-jwt';

/** Of the tokens that are remembered as verified, together. */
const MAX_REMEMBERED_CHARS = 8_000_000;
/** How long a request that is under way outlives its token. Otherwise any turn near the expiry would break off. */
const GRACE_MS = 5 * 60_000;

interface Verified {
  readonly identity: Identity;
  /** The issuer's keys at the time. Once they change, the token is verified again. */
  readonly keys: JWTVerifyGetKey;
  /** The issuer's `issuerLookup`. */
  readonly lookup: string;
}

/** Turns an identity provider's JWT into a `Policy` with an `identity`. Whatever is wrong with a token is a 401. */
@Injectable()
export class UserTokens {
  private readonly verified = new LRUCache<string, Verified>({ maxSize: MAX_REMEMBERED_CHARS });

  constructor(
    private readonly snapshots: Snapshots,
    private readonly issuerKeys: IssuerKeys,
  ) {}

  /** A token with no key acts as its issuer's. With `tenant`, only that tenant's issuers count. */
  async alone(token: string, tenant = ''): Promise<Policy> {
    const name = `alone ${tenant} ${hash('sha256', token)}`;
    const known = this.verified.get(name);
    const held = known && (await this.snapshots.issuer(known.lookup));
    const inTenant = held && (tenant === '' || held.snapshot.tenant === tenant);
    if (inTenant && (await this.stillHolds(known, held.snapshot))) return { ...held, identity: known.identity };

    const jwt = parseJwt(token);
    const policy = await this.findIssuer(jwt, tenant);
    const issuer = policy.snapshot.issuers.find((each) => each.name === policy.key.name) as IssuerPolicy;
    return { ...policy, identity: await this.verify(name, token, jwt, policy.snapshot, issuer) };
  }

  /** The key's policy, for the user of a token from any issuer of the key's tenant. */
  async beside(policy: Policy, token: string): Promise<Policy> {
    const { snapshot } = policy;
    const name = `beside ${snapshot.tenant} ${hash('sha256', token)}`;
    const known = this.verified.get(name);
    if (known && (await this.stillHolds(known, snapshot))) return { ...policy, identity: known.identity };

    const jwt = parseJwt(token);
    const issuer = snapshot.issuers.find((each) => each.issuer === jwt.issuer && jwt.audiences.includes(each.audience));
    if (!issuer) throw unknownIssuer();
    return { ...policy, identity: await this.verify(name, token, jwt, snapshot, issuer) };
  }

  /** The policy of a user whom Toolgate itself has signed in at this issuer. */
  async vouch(
    at: { tenant: string } & Pick<IssuerPolicy, 'name' | 'issuer' | 'audience'>,
    user: Omit<Identity, 'issuer'>,
  ): Promise<Policy> {
    const policy = await this.snapshots.issuer(issuerLookup(at));
    if (policy?.snapshot.tenant !== at.tenant || policy.key.name !== at.name) throw issuerChanged();
    const issuer = policy.snapshot.issuers.find(({ name }) => name === at.name) as IssuerPolicy;
    return { ...policy, identity: { ...user, issuer } };
  }

  /** The policy as of now, for a request that is under way. */
  async current(policy: Policy, identity: Identity): Promise<Policy> {
    if (Date.now() >= identity.expiresAt + GRACE_MS) throw badToken('has expired');
    await identity.confirm?.();
    const now = await this.snapshots.current(policy);
    // An issuer and audience that were given up may be another tenant's by now.
    const isSame = now.snapshot.tenant === policy.snapshot.tenant && now.key.id === policy.key.id;
    if (!isSame || !issuerAsBefore(now.snapshot, identity)) throw issuerChanged();
    return { ...now, identity };
  }

  private async findIssuer({ issuer, audiences }: ParsedJwt, tenant: string): Promise<Policy> {
    const found: Policy[] = [];
    for (const audience of new Set(audiences)) {
      const policy = await this.snapshots.issuer(issuerLookup({ issuer, audience }));
      if (policy && (tenant === '' || policy.snapshot.tenant === tenant)) found.push(policy);
    }
    const [first] = found.sort((a, b) => (a.key.name < b.key.name ? -1 : 1));
    if (!first) throw unknownIssuer();
    // To choose would let one tenant take another's requests, by registering an audience that their tokens also have.
    if (found.some(({ snapshot }) => snapshot.tenant !== first.snapshot.tenant)) {
      throw badToken('has the audiences of several tenants, so it has to be sent beside a key');
    }
    return first;
  }

  private async stillHolds({ identity, keys }: Verified, snapshot: Snapshot): Promise<boolean> {
    const issuer = issuerAsBefore(snapshot, identity);
    if (!issuer || Date.now() >= identity.expiresAt) return false;
    const { set, fetch } = this.issuerKeys.of(snapshot, issuer);
    await set.keepFresh(fetch);
    return set.keys === keys;
  }

  private async verify(
    name: string,
    token: string,
    { claims, expiresAt }: ParsedJwt,
    snapshot: Snapshot,
    issuer: IssuerPolicy,
  ): Promise<Identity> {
    const keys = await this.signersOf(token, snapshot, issuer);
    const user = readUser(issuer, claims);
    if ('problem' in user) throw badToken(user.problem);
    const identity: Identity = { issuer, ...user, claims, expiresAt, token: () => token, tokenType: 'access_token' };
    this.verified.set(name, { identity, keys, lookup: issuerLookup(issuer) }, { size: token.length });
    return identity;
  }

  /** The issuer's keys, one of which has signed the token. */
  private async signersOf(token: string, snapshot: Snapshot, issuer: IssuerPolicy): Promise<JWTVerifyGetKey> {
    const { set, fetch } = this.issuerKeys.of(snapshot, issuer);
    const arrivedAt = performance.now();
    await set.keepFresh(fetch);
    const known = set.keys;
    if (known && (await isSignedBy(token, known, issuer))) return known;

    await set.lookAgain(fetch, arrivedAt);
    const fetched = set.keys;
    if (fetched && fetched !== known && (await isSignedBy(token, fetched, issuer))) return fetched;
    throw badToken(
      set.failing
        ? "is not signed by a known key, and its issuer's keys cannot be fetched. The gateway's log says why"
        : 'is not signed by a key of its issuer',
    );
  }
}

/** The identity's issuer in this snapshot, unless it is gone or would now read the token in another way. */
function issuerAsBefore({ issuers }: Snapshot, { issuer: before }: Identity): IssuerPolicy | undefined {
  const fields = ['name', 'issuer', 'audience', 'jwks_url', 'user_claim', 'groups_claim'] as const;
  return issuers.find((now) => fields.every((field) => now[field] === before[field]));
}

const unknownIssuer = (): Error => badToken("has an 'iss' and 'aud' that match no issuer");
const issuerChanged = (): Error => badToken('is from an issuer that has been changed or deleted');
