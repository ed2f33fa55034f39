import { createPrivateKey, type KeyObject, randomUUID } from 'node:crypto';
import type { AddClientAuthentication } from '@modelcontextprotocol/client';
import type { SourceOAuth } from '@toolgate/contracts';
import { SignJWT } from 'jose';
import { oauthProblem } from './oauth-failure';

const ALGORITHMS: Partial<Record<string, string>> = {
  rsa: 'RS256',
  prime256v1: 'ES256',
  secp384r1: 'ES384',
  secp521r1: 'ES512',
};

function readKey(pem: string): KeyObject {
  try {
    // A key copied out of a JSON or .env file has `\n` for its line breaks.
    return createPrivateKey(pem.replaceAll('\\n', '\n').trim());
  } catch {
    throw oauthProblem('oauth.private_key cannot be read as a PEM private key');
  }
}

/** `private_key_jwt` (RFC 7523), if the source has a key. The SDK's version cannot set `kid`, which most servers need. */
export function clientAssertion(
  { client_id, private_key, key_id }: SourceOAuth,
  issuer: string,
): AddClientAuthentication | undefined {
  if (!client_id || !private_key) return undefined;
  return async (_headers, params) => {
    const key = readKey(private_key);
    const alg = ALGORITHMS[key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? ''];
    if (!alg) throw oauthProblem('oauth.private_key must be an RSA, P-256, P-384 or P-521 key');
    const assertion = new SignJWT({ iss: client_id, sub: client_id, aud: issuer, jti: randomUUID() })
      .setProtectedHeader({ alg, typ: 'JWT', kid: key_id })
      .setIssuedAt()
      .setExpirationTime('5m');
    params.set('client_id', client_id);
    params.set('client_assertion_type', 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer');
    params.set('client_assertion', await assertion.sign(key));
  };
}
