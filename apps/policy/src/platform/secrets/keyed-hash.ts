import { createHmac, createSecretKey, type KeyObject } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Statements } from '../database/database';
import { SigningKeys } from './signing-keys';

/** Hashes what was made from credentials, so that a copy of the database cannot be used to test guesses at them. */
@Injectable()
export class KeyedHash {
  private key: KeyObject | undefined;

  constructor(private readonly keys: SigningKeys) {}

  /** The first use reads the database, so inside a transaction give `tx`. */
  async of(text: string, tx?: Statements): Promise<string> {
    this.key ??= createSecretKey(await this.keys.hashKey(tx));
    return createHmac('sha256', this.key).update(text).digest('base64url');
  }
}
