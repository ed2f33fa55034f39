import { createHash } from 'node:crypto';
import { jwtVerify, type JWTVerifyGetKey } from 'jose';

/** What the gateway vouches for. The plain `_meta` fields say the same, but anyone could have written those. */
export interface CallContext {
  /** The same for every dispatch of one call. */
  call_id: string;
  user: string | null;
  /** The member who approved these exact arguments. */
  approver: string | null;
}

export interface Expected {
  /** From `createRemoteJWKSet`, on the gateway's /.well-known/jwks.json. */
  keys: JWTVerifyGetKey;
  /** `urn:toolgate:TENANT`. All tenants share the keys, so only this tells them apart. */
  issuer: string;
  /** This server's URL, as it is registered. */
  audience: string | string[];
}

interface Call {
  name: string;
  arguments?: Record<string, unknown>;
  _meta?: Record<string, unknown>;
}

/** Throws unless the gateway signed this very call, for this server and this tenant, within the last minute. */
export async function verifyCall(call: Call, { keys, issuer, audience }: Expected): Promise<CallContext> {
  const assertion = call._meta?.['toolgate/assertion'];
  if (typeof assertion !== 'string') throw new Error('it has no assertion; set sign_context on the source');
  const options = { issuer, audience, algorithms: ['ES256'], requiredClaims: ['exp'] };
  const { payload } = await jwtVerify<CallContext>(assertion, keys, options);
  if (payload.tool !== call.name) throw new Error('its assertion is for another tool');
  const digest = createHash('sha256').update(canonical(call.arguments ?? {}));
  if (payload.arguments_sha256 !== digest.digest('hex')) throw new Error('its assertion is for other arguments');
  return payload;
}

/** RFC 8785: JSON with sorted keys and no spaces. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`).join(',')}}`;
}
