import { Injectable } from '@nestjs/common';
import { ToolgateError, type Member, type SourcePolicy } from '@toolgate/contracts';
import type { TokenSource } from '@toolgate/mcp-transport';
import { OAuthGrants } from '../oauth/oauth-grants';
import { TokenExchanges } from '../oauth/users/token-exchanges';
import { UserTokens } from '../oauth/users/user-tokens';

/** The member who asks for a listing, with their token from an identity provider if they sent one. */
export interface Asker {
  member: Member;
  userToken: string | undefined;
}

/** The tokens with which this app lists a source: the shared ones, or the asking member's own. Never a user's. */
@Injectable()
export class ListingTokens {
  constructor(
    private readonly grants: OAuthGrants,
    private readonly userTokens: UserTokens,
    private readonly exchanges: TokenExchanges,
  ) {}

  /** For one listing. */
  of(tenant: string, { label, url, user_credential }: SourcePolicy, asker: Asker | undefined): TokenSource {
    const address = { tenant, label, url: url ?? undefined };
    let exchanged: Promise<{ token: string }> | undefined;
    return async (rejected) => {
      if (!user_credential) return (await this.grants.accessToken({ ...address, rejected })).token;
      if (asker && user_credential === 'connection') {
        return this.userTokens.memberToken({ ...address, rejected }, asker.member);
      }
      if (!asker?.userToken) {
        const remedy = "Send your own token from the identity provider in 'x-toolgate-user-token'";
        throw new ToolgateError('oauth_required', `Source '${label}' takes each user's own credential. ${remedy}`);
      }
      const subject = { token: asker.userToken, type: 'access_token' } as const;
      if (rejected) exchanged = undefined;
      return (await (exchanged ??= this.exchanges.exchange({ ...address, subject }))).token;
    };
  }
}
