import { ToolgateError, type IssuerPolicy } from '@toolgate/contracts';
import { isJsonObject, tryParseJson, type JsonObject } from '@toolgate/exact-json';
import { decodeProtectedHeader, errors, jwtVerify, type JWTVerifyGetKey, type JWTVerifyOptions } from 'jose';

/** Only those with a public key: with a shared secret, whoever can check a token can also make one. */
const ALGORITHMS = 'RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519'.split(' ');
/** How far the issuer's clock may be ahead, for `nbf`. `exp` is given no such allowance. */
const CLOCK_SKEW_SECONDS = 60;
const MAX_AUDIENCES = 16;
/** Tokens that an issuer signs for other purposes say so, as `logout+jwt` does. */
const OTHER_TYPE = /^(?!(application\/)?at\+jwt$).*\+jwt$/i;

/** What a token says, before anything of it is verified. */
export interface ParsedJwt {
  readonly issuer: string;
  readonly audiences: readonly string[];
  /** Milliseconds since the epoch. */
  readonly expiresAt: number;
  readonly claims: JsonObject;
}

/** Three parts, of which the first begins as a JSON object does. */
export const isJwt = (token: string): boolean => /^e[wy][\w-]*\.[\w-]*\.[\w-]*$/.test(token);

/** `problem` completes the sentence "The token …", and never quotes the token. */
export function badToken(problem: string): ToolgateError {
  return new ToolgateError('invalid_api_key', `The user's token ${problem}.`);
}

/** Refuses all that needs no key to refuse, so that such a token causes no lookup and no fetch. */
export function parseJwt(token: string): ParsedJwt {
  const header = isJwt(token) ? headerOf(token) : undefined;
  const claims = header && tryParseJson(Buffer.from(token.split('.')[1] as string, 'base64url').toString());
  if (!header || !isJsonObject(claims)) throw badToken('is not a JWT');
  if (!ALGORITHMS.includes(header.alg as string)) throw badToken(`must be signed with one of ${ALGORITHMS.join(', ')}`);
  if (typeof header.typ === 'string' && OTHER_TYPE.test(header.typ)) throw badToken('is not an access or ID token');
  if (claims.cnf !== undefined) throw badToken('is bound to a key of its client, which Toolgate cannot check');

  const { iss, aud, exp } = claims;
  const audiences = [aud].flat().filter((each) => typeof each === 'string');
  if (typeof iss !== 'string') throw badToken("has no 'iss'");
  if (audiences.length === 0 || audiences.length > MAX_AUDIENCES) {
    throw badToken(`must have 1 to ${MAX_AUDIENCES} audiences in 'aud'`);
  }
  if (typeof exp !== 'number') throw badToken("has no 'exp'");
  if (exp * 1000 <= Date.now()) throw badToken('has expired');
  return { issuer: iss, audiences, expiresAt: exp * 1000, claims };
}

function headerOf(token: string): { alg?: unknown; typ?: unknown } | undefined {
  try {
    return decodeProtectedHeader(token);
  } catch {
    return undefined;
  }
}

/** Resolves to whether one of `keys` signed the token. Rejects if one did, and the claims are not acceptable. */
export function isSignedBy(token: string, keys: JWTVerifyGetKey, { issuer, audience }: IssuerPolicy): Promise<boolean> {
  const clockTolerance = CLOCK_SKEW_SECONDS;
  return verify(token, keys, { issuer, audience, algorithms: ALGORITHMS, requiredClaims: ['exp'], clockTolerance });
}

/** An error of `jose` may hold the claims, so none is passed on as a cause. */
async function verify(token: string, keys: JWTVerifyGetKey, options: JWTVerifyOptions): Promise<boolean> {
  try {
    await jwtVerify(token, keys, options);
    return true;
  } catch (error) {
    if (error instanceof errors.JWTExpired) throw badToken('has expired');
    if (error instanceof errors.JWTClaimValidationFailed) {
      throw badToken(error.claim === 'nbf' ? 'is not valid yet' : `has a wrong '${error.claim}'`);
    }
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) return false;
    for await (const key of error) if (await verify(token, () => key, options)) return true;
    return false;
  }
}
