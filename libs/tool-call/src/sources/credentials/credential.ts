import type { TokenSource } from '@toolgate/mcp-transport';

/** The tokens with which one principal reaches one source. */
export interface Credential {
  /** Whose they are, unless the whole tenant shares them. It is part of the key of every list, session and breaker. */
  readonly holder?: string;
  /** It outlives the request and serves later ones of the same holder, so it must keep nothing of this request. */
  readonly token: TokenSource;
}

/** A registered source, as the policy app is asked about it. */
export interface SourceAddress {
  readonly tenant: string;
  readonly label: string;
  readonly url: string | undefined;
}

/** Of each kind of credential, in one gateway. One that is forgotten is fetched again. */
export const MAX_USER_TOKENS = 20_000;
