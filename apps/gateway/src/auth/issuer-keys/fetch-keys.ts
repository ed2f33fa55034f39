import { isSecureUrl, type IssuerPolicy } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { isJsonObject, tryParseJson, type JsonObject } from '@toolgate/exact-json';
import type { JWK } from 'jose';

const TIMEOUT_MS = 5000;
const MAX_BYTES = 256 * 1024;
const MAX_KEYS = 100;

/** An issuer's public keys, from its `jwks_url` or by OpenID discovery. `entries` are the tenant's `egress`. */
export async function fetchKeys(egress: Egress, entries: string[], issuer: IssuerPolicy): Promise<JWK[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const read = async (what: string, url: string): Promise<JsonObject> => {
    if (!isSecureUrl(url)) throw new Error(`The ${what} must be at an https URL, except on loopback`);
    const limits = { timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES, followMoved: true, signal };
    const request = { url, method: 'GET', headers: { accept: 'application/json, */*' }, ...limits };
    const response = await egress.request({ entries, setting: 'egress' }, request);
    const body = tryParseJson(await response.text());
    if (response.status !== 200) throw new Error(`The ${what} answered ${response.status}`);
    if (!isJsonObject(body)) throw new Error(`The ${what} is not a JSON object`);
    return body;
  };
  const discover = async (): Promise<string> => {
    const url = `${issuer.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const { issuer: named, jwks_uri } = await read('discovery document', url);
    if (named !== issuer.issuer) throw new Error('The discovery document is that of another issuer');
    if (typeof jwks_uri === 'string' && URL.canParse(jwks_uri)) return jwks_uri;
    throw new Error('The discovery document has no jwks_uri');
  };

  const { keys } = await read('key set', issuer.jwks_url ?? (await discover()));
  if (!Array.isArray(keys)) throw new Error("The key set has no list of 'keys'");
  if (keys.length > MAX_KEYS) throw new Error(`The key set has more than ${MAX_KEYS} keys`);
  return keys.filter(isJsonObject);
}
