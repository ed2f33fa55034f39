import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { Policy, Principal } from '@toolgate/tool-call';
import { Snapshots } from '../policy-link/snapshots/snapshots';

/** What authentication reads of a request. */
export interface RequestHeaders {
  /** Undefined for a header that is absent or blank. */
  header(name: string): string | undefined;
}

/**
 * Finds out who is asking, in two steps. The key is checked before the body is read. The `Principal` is built after
 * that, since the body may name the user.
 */
@Injectable()
export class Authenticator {
  constructor(private readonly snapshots: Snapshots) {}

  /** Gives the policy of the request's key. Throws or rejects with `invalid_api_key` or `policy_unavailable`. */
  authenticate(request: RequestHeaders): Policy | Promise<Policy> {
    const key = /^bearer\s+(\S+)$/i.exec(request.header('authorization') ?? '')?.[1] ?? request.header('x-api-key');
    if (key === undefined) {
      throw new ToolgateError('invalid_api_key', "Send a Toolgate key as 'Authorization: Bearer KEY' or 'x-api-key'.");
    }
    return this.snapshots.authenticate(key);
  }

  /** The holder of an authenticated key, acting for `user`: the one that the key fixes, or else that the app asserts. */
  principal(policy: Policy, user: string | null): Principal {
    return { tenant: policy.snapshot.tenant, key: policy.key.name, user, policy: () => this.snapshots.current(policy) };
  }
}
