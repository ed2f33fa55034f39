import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { Policy, Principal } from '@toolgate/tool-call';
import { Snapshots } from '../policy-link/snapshots/snapshots';
import { KeyUses } from './key-uses';
import { UserTokens } from './user-tokens';
import { badToken, isJwt } from './verify-jwt';

const USER_TOKEN = 'x-toolgate-user-token';

/** What authentication reads of a request. */
export interface RequestHeaders {
  /** Undefined for a header that is absent or blank. */
  header(name: string): string | undefined;
  /** The tenant that the request's path names, if it names one. A credential of any other is refused. */
  readonly tenant?: string;
}

/** A kind of token that Toolgate itself gives to users. */
export interface TokenKind {
  recognises(token: string): boolean;
  /** Gives what `UserTokens.vouch` does, or rejects with `invalid_api_key`. */
  verify(token: string, request: RequestHeaders): Promise<Policy>;
}

/**
 * Finds out who is asking, in two steps. The key and the user's token are checked before the body is read. The
 * `Principal` is built after that, since the body may name a user who is not verified.
 */
@Injectable()
export class Authenticator {
  private readonly kinds: TokenKind[] = [];

  constructor(
    private readonly snapshots: Snapshots,
    private readonly userTokens: UserTokens,
    private readonly keyUses: KeyUses,
  ) {}

  accept(kind: TokenKind): void {
    this.kinds.push(kind);
  }

  /** Gives the policy of the request's key or token. Rejects with `invalid_api_key` or `policy_unavailable`. */
  async authenticate(request: RequestHeaders): Promise<Policy> {
    const given = bearer(request.header('authorization')) ?? request.header('x-api-key');
    if (given === undefined) throw refusal("Send a Toolgate key as 'Authorization: Bearer KEY' or 'x-api-key'.");
    const header = request.header(USER_TOKEN);
    const userToken = bearer(header) ?? header;

    const kind = this.kinds.find((each) => each.recognises(given));
    const isKey = !kind && !isJwt(given);
    if (!isKey && userToken !== undefined && userToken !== given) {
      throw refusal(`'${USER_TOKEN}' goes beside a key, and this request has another token in place of one.`);
    }
    const policy = await (isKey
      ? this.snapshots.authenticate(given)
      : (kind?.verify(given, request) ?? this.userTokens.alone(given, request.tenant)));
    if (isKey) this.keyUses.note(policy.key.id);
    if (request.tenant !== undefined && request.tenant !== policy.snapshot.tenant) {
      throw refusal('The key or token is not one of this tenant.');
    }
    return fitsKey(isKey && userToken !== undefined ? await this.userTokens.beside(policy, userToken) : policy);
  }

  /** The holder of an authenticated key or token. `user` is that of `callContext`. */
  principal(policy: Policy, user: string | null): Principal {
    const { snapshot, key, identity = null } = policy;
    return { tenant: snapshot.tenant, key: key.name, user, identity, policy: () => this.current(policy) };
  }

  private current(policy: Policy): Policy | Promise<Policy> {
    const now = policy.identity ? this.userTokens.current(policy, policy.identity) : this.snapshots.current(policy);
    return now instanceof Promise ? now.then(fitsKey) : fitsKey(now);
  }
}

const bearer = (header = ''): string | undefined => /^bearer\s+(\S+)$/i.exec(header)?.[1];

const refusal = (message: string): ToolgateError => new ToolgateError('invalid_api_key', message);

/** Gives the policy back, unless its key may not be used for this user. */
function fitsKey(policy: Policy): Policy {
  const { key, identity } = policy;
  if (!identity && key.require_user_token) throw refusal(`This key needs the user's token in '${USER_TOKEN}'.`);
  if (identity && (key.context.user ?? identity.user) !== identity.user) {
    throw badToken('names another user than the one that this key fixes');
  }
  return policy;
}
