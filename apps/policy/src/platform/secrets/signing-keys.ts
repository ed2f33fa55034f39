import { generateKeyPairSync, generateKeySync } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { publicKeysSchema, type Credentials, type PublicKeys } from '@toolgate/contracts';
import { calculateJwkThumbprint } from 'jose';
import { Database, type Statements } from '../database/database';
import { SecretBox } from './secret-box';

type Jwk = Record<string, string>;

const KINDS = {
  checkpoint: { alg: 'EdDSA', generate: () => generateKeyPairSync('ed25519').privateKey },
  context: { alg: 'ES256', generate: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey },
  hash: { alg: 'HS256', generate: () => generateKeySync('hmac', { length: 256 }) },
};

const contextOf = (purpose: string): string => `signing-keys/${purpose}`;

const publicPart = ({ d: _private, ...key }: Jwk): Jwk => key;

/** The installation's signing keys, each made on first use. Rotating secrets seals them anew and does not change them. */
@Injectable()
export class SigningKeys {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
  ) {
    box.register({
      table: 'signing_keys',
      column: 'private_key',
      key: ['purpose'],
      context: (row) => contextOf(row.purpose as string),
    });
  }

  async contextKeys(): ReturnType<Credentials['contextKeys']> {
    const key = await this.load('context');
    return { private_key: key, public_keys: [publicPart(key)] };
  }

  checkpointKey(): Promise<Jwk> {
    return this.load('checkpoint');
  }

  async hashKey(tx?: Statements): Promise<Buffer> {
    return Buffer.from((await this.load('hash', tx)).k as string, 'base64url');
  }

  async checkpointPublicKeys(): Promise<PublicKeys> {
    return publicKeysSchema.parse({ keys: [publicPart(await this.load('checkpoint'))] });
  }

  private async load(purpose: keyof typeof KINDS, sql: Statements = this.database): Promise<Jwk> {
    const [row] = await sql.$queryRaw<{ private_key: string }[]>`
      SELECT private_key FROM signing_keys WHERE purpose = ${purpose}`;
    if (row) return JSON.parse(this.box.open(row.private_key, contextOf(purpose))) as Jwk;

    const { alg, generate } = KINDS[purpose];
    const key = generate().export({ format: 'jwk' }) as Jwk;
    const text = JSON.stringify({ ...key, alg, use: 'sig', kid: await calculateJwkThumbprint(key) });
    // Of replicas that race, the first insert wins, and all read that one back.
    await sql.$executeRaw`
      INSERT INTO signing_keys (purpose, private_key) VALUES (${purpose}, ${this.box.seal(text, contextOf(purpose))})
      ON CONFLICT DO NOTHING`;
    return this.load(purpose, sql);
  }
}
