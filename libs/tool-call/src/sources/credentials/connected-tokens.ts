import { ToolgateError, type ConnectedUser, type Credentials } from '@toolgate/contracts';
import { LRUCache } from 'lru-cache';
import { MAX_USER_TOKENS, type Credential, type SourceAddress } from './credential';
import { NotConnected } from './not-connected';
import { TokenCache } from './token-cache';

type Cache = TokenCache<{ token: string; expires_at: string | null; connection: string }>;

/** The tokens of the accounts that users have connected. That a user has none is never remembered. */
export class ConnectedTokens {
  private readonly known = new LRUCache<string, { revision: number; cache: Cache }>({ max: MAX_USER_TOKENS });

  constructor(private readonly credentials: Pick<Credentials, 'userToken'>) {}

  /** A revocation makes a new `revision` of the tenant's policy, so a token is asked for again under each. */
  async credential(source: SourceAddress, owner: ConnectedUser, revision: number): Promise<Credential> {
    const key = JSON.stringify([source, owner]);
    if (this.known.get(key)?.revision !== revision) this.known.delete(key);
    const cache = (): Cache => {
      let entry = this.known.get(key);
      if (!entry) this.known.set(key, (entry = { revision, cache: this.newCache(source, owner, revision) }));
      return entry.cache;
    };
    const { connection } = await cache().get(null);
    return {
      holder: connection,
      token: async (rejected) => {
        const issued = await cache().get(rejected);
        if (issued.connection === connection) return issued.token;
        // The new connection may be to another account, whose token must not enter this one's session.
        throw new ToolgateError('oauth_failed', `Source '${source.label}' has just been connected anew. Try again`);
      },
    };
  }

  private newCache(source: SourceAddress, owner: ConnectedUser, revision: number): Cache {
    return new TokenCache(async (rejected) => {
      const answer = await this.credentials.userToken({ ...source, owner, revision, rejected });
      if ('problem' in answer) throw new NotConnected(answer.problem, answer.connect_path);
      return answer;
    });
  }
}
