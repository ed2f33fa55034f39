import { createPrivateKey, type KeyObject, randomUUID } from 'node:crypto';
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

/** The form fields of `private_key_jwt` (RFC 7523). The SDK's version cannot set `kid`, which most servers need. */
export async function clientAssertion(
  { client_id = '', private_key, key_id }: SourceOAuth,
  audience: string,
): Promise<Record<string, string>> {
  const key = readKey(private_key ?? '');
  const alg = ALGORITHMS[key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? ''];
  if (!alg) throw oauthProblem('oauth.private_key must be an RSA, P-256, P-384 or P-521 key');
  const assertion = new SignJWT({ iss: client_id, sub: client_id, aud: audience, jti: randomUUID() })
    .setProtectedHeader({ alg, typ: 'JWT', kid: key_id })
    .setIssuedAt()
    .setExpirationTime('5m');
  return {
    client_id,
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: await assertion.sign(key),
  };
}
