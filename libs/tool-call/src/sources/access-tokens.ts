import type { Credentials, SourcePolicy } from '@toolgate/contracts';

type Rejection = Parameters<Credentials['accessToken']>[0]['rejected'];
type TokenSupply = (rejected: Rejection) => Promise<string>;

/** A token this close to its end is not presented. */
const EXPIRY_MARGIN_MS = 5000;

const supplies = new WeakMap<SourcePolicy, TokenSupply>();

/** A source's OAuth token, kept until it expires, the source refuses it, or the source's generation changes. */
export function accessTokens(
  credentials: Pick<Credentials, 'accessToken'>,
  tenant: string,
  source: SourcePolicy,
): TokenSupply {
  let held: { token: string; until: number } | undefined;
  let fetching: Promise<string> | undefined;

  const fetchToken = async (rejected: Rejection): Promise<string> => {
    try {
      const { token, expires_at } = await credentials.accessToken({
        tenant,
        label: source.label,
        url: source.url ?? undefined,
        rejected,
      });
      held = { token, until: expires_at === null ? Infinity : Date.parse(expires_at) - EXPIRY_MARGIN_MS };
      return token;
    } finally {
      fetching = undefined;
    }
  };
  const supply: TokenSupply =
    supplies.get(source) ??
    ((rejected) => {
      if (held?.token === rejected?.token) held = undefined;
      return held && Date.now() < held.until ? Promise.resolve(held.token) : (fetching ??= fetchToken(rejected));
    });
  supplies.set(source, supply);
  return supply;
}
