import { hash } from 'node:crypto';
import { hasOAuthSecret, userCredentialOf } from '@toolgate/contracts';
import { canonicalJson, type Json } from '@toolgate/exact-json';
import type { SealedColumn, SecretBox } from '../../platform/secrets/secret-box';
import type { SourceConfig } from '../open-source';
import type { OAuthSource } from './protocol/oauth-grant';

export interface StoredSource extends OAuthSource {
  tenant: string;
  /** A digest of the URL and OAuth settings. What was obtained under other ones is never used. */
  binding: string;
  /** Changes when an operator has the source's tools listed afresh. */
  generation: number;
}

const CLIENT_SECRETS = { client_secret: undefined, private_key: undefined, key_id: undefined, token_params: undefined };

/** Users' connections outlast a new secret for the same client, which some servers demand every few months. */
export function bindingOf({ url, oauth }: Pick<SourceConfig, 'url' | 'oauth'>): string {
  const hasUsers = oauth !== null && userCredentialOf(oauth) === 'connection';
  const settings = hasUsers ? { ...oauth, ...CLIENT_SECRETS, confidential: hasOAuthSecret(oauth) } : oauth;
  return hash('sha256', canonicalJson([url, JSON.parse(JSON.stringify(settings)) as Json]));
}

type Table = 'oauth_grants' | 'oauth_attempts';

export const keyOf = ({ tenant, label }: StoredSource): { tenant: string; source: string } => ({
  tenant,
  source: label,
});

/** The `sealed` column of a table that has a row for each source. */
export class SealedRows<Value> {
  constructor(
    private readonly box: SecretBox,
    private readonly table: Table,
  ) {
    const context: SealedColumn['context'] = (row) => this.context(row.tenant as string, row.source as string);
    box.register({ table, column: 'sealed', key: ['tenant', 'source'], context });
  }

  seal({ tenant, label, binding }: StoredSource, value: Value): string {
    return this.box.seal(JSON.stringify({ binding, value }), this.context(tenant, label));
  }

  /** Null if it was sealed under other settings than the source has. */
  open({ tenant, label, binding }: StoredSource, sealed: string): Value | null {
    const stored = this.read(tenant, label, sealed);
    return stored.binding === binding ? stored.value : null;
  }

  read(tenant: string, label: string, sealed: string): { binding: string; value: Value } {
    return JSON.parse(this.box.open(sealed, this.context(tenant, label))) as { binding: string; value: Value };
  }

  private context(tenant: string, label: string): string {
    return `${this.table}/${tenant}/${label}`;
  }
}
