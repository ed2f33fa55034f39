import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, type CryptoKey, type JWK, type JWTHeaderParameters } from 'jose';

export interface TokenIssuer {
  /** Its `iss`. The keys are at `${url}/jwks`, and discovery names them. */
  url: string;
  /** The body of `PUT issuers/{name}`. */
  settings: { issuer: string; audience: string };
  /** A token for `alice` that is good for an hour. A claim that is `undefined` is left out. */
  sign(claims?: Record<string, unknown>, header?: Partial<JWTHeaderParameters>): Promise<string>;
  /** Signs with a new key from now on. The earlier ones stay published unless `withdraw` is set. */
  rotate(options?: { withdraw?: boolean; alg?: string }): Promise<void>;
  /** The path of every request. */
  requests: string[];
  /** Merged into the discovery document. */
  metadata: Record<string, unknown>;
  /** While set, every answer is a 503. */
  down: boolean;
  stop: () => Promise<unknown>;
}

/** An identity provider on loopback that only signs tokens and publishes its keys. */
export async function startTokenIssuer(): Promise<TokenIssuer> {
  let published: JWK[] = [];
  let signing: { kid: string; alg: string; privateKey: CryptoKey };

  const server = createServer((request, response) => {
    issuer.requests.push(request.url ?? '');
    const body = {
      '/.well-known/openid-configuration': { issuer: url, jwks_uri: `${url}/jwks`, ...issuer.metadata },
      '/jwks': { keys: published },
    }[request.url ?? ''];
    if (issuer.down || !body) response.writeHead(issuer.down ? 503 : 404).end();
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // A later issuer may get the same port, and an issuer and audience belong to one tenant.
  const audience = `toolgate-${randomUUID()}`;

  const issuer: TokenIssuer = {
    url,
    settings: { issuer: url, audience },
    sign(claims, header) {
      const { kid, alg, privateKey } = signing;
      const iat = Math.floor(Date.now() / 1000);
      return new SignJWT({ iss: url, aud: audience, sub: 'alice', iat, exp: iat + 3600, jti: randomUUID(), ...claims })
        .setProtectedHeader({ alg, kid, typ: 'JWT', ...header })
        .sign(privateKey);
    },
    async rotate({ withdraw = false, alg = 'ES256' } = {}) {
      const { publicKey, privateKey } = await generateKeyPair(alg);
      signing = { kid: randomUUID(), alg, privateKey };
      published = [...(withdraw ? [] : published), { ...(await exportJWK(publicKey)), kid: signing.kid, alg }];
    },
    requests: [],
    metadata: {},
    down: false,
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
  await issuer.rotate();
  return issuer;
}
