import type { Credentials } from '@toolgate/contracts';
import { importJWK } from 'jose';

export interface Keys {
  readonly kid: string;
  readonly privateKey: Awaited<ReturnType<typeof importJWK>>;
  readonly publicKeys: Record<string, string>[];
}

/** The signing keys, as last fetched. While the policy app cannot be reached, the known ones stay in use. */
export class ContextKeys {
  private known: Keys | undefined;
  private askedAt = 0;
  private pending: Promise<Keys> | undefined;

  constructor(private readonly fetchKeys: Credentials['contextKeys']) {}

  /** Waits only for the first fetch. After that it answers at once, and refreshes old keys in the background. */
  current(maxAgeMs: number): Keys | Promise<Keys> {
    const fresh = this.fresh(maxAgeMs);
    return this.known ?? fresh;
  }

  /** Rejects only while no keys are known. */
  fresh(maxAgeMs: number): Keys | Promise<Keys> {
    if (this.known && Date.now() - this.askedAt < maxAgeMs) return this.known;
    return (this.pending ??= this.load().finally(() => {
      this.askedAt = Date.now();
      this.pending = undefined;
    }));
  }

  private async load(): Promise<Keys> {
    try {
      const { private_key: jwk, public_keys: publicKeys } = await this.fetchKeys({});
      this.known = { kid: jwk.kid as string, privateKey: await importJWK(jwk, 'ES256'), publicKeys };
    } catch (error) {
      if (!this.known) throw error;
    }
    return this.known;
  }
}
