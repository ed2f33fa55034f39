import { Injectable } from '@nestjs/common';
import { hasOAuthSecret } from '@toolgate/contracts';
import { ConfigChanges } from '../../changes/config-changes';
import type { Transaction } from '../../platform/database/database';
import type { SourceConfig } from '../open-source';
import { keyOf, type StoredSource } from './oauth-sealing';
import { OAuthStore } from './oauth-store';
import { oauthProblem } from './protocol/oauth-failure';
import type { OAuthGrant } from './protocol/oauth-grant';

/** The author, in the audit log, of a binding that no member made. */
const FIRST_USE = '(first use)';

const SECRET_FIELDS = ['client_id', 'client_secret', 'private_key', 'issuer', 'token_endpoint'] as const;

/** The only authorization server that the source's secret may go to. Null if there is no secret, or it is unused. */
export function boundIssuerOf({ oauth, boundIssuer }: StoredSource, grant: OAuthGrant | null): string | null {
  if (!hasOAuthSecret(oauth)) return null;
  return oauth.issuer ?? oauth.token_endpoint ?? boundIssuer ?? grant?.server.issuer ?? null;
}

/** Ties a source's secret to the first authorization server that it is used with, so that the source cannot redirect it. */
@Injectable()
export class OAuthIssuers {
  constructor(
    private readonly store: OAuthStore,
    private readonly changes: ConfigChanges,
  ) {}

  /** Must resolve before the secret is sent to `issuer`. A secret whose server the operator named needs no binding. */
  async bind(source: StoredSource, issuer: string): Promise<void> {
    const { tenant, label, oauth } = source;
    if (!hasOAuthSecret(oauth) || oauth.issuer || oauth.token_endpoint || source.boundIssuer === issuer) return;
    await this.changes.apply({ tenant, member: FIRST_USE }, async (change) => {
      const { binding, boundIssuer } = await this.store.source(tenant, label, change.tx);
      if (binding !== source.binding) throw oauthProblem('the source has just changed. Try again');
      if (boundIssuer === issuer) return;
      if (boundIssuer) throw oauthProblem('the source has just named another authorization server');
      await change.tx.oAuthIssuer.create({ data: { ...keyOf(source), issuer } });
      change.record({ action: 'bind', kind: 'oauth', name: label, after: { issuer } });
    });
  }

  /** Call it before a grant is destroyed: the grant may be the only record of where the secret went. */
  async keepFromGrant(tx: Transaction, tenant: string, label: string): Promise<void> {
    const issuer = await this.store.grantIssuer(tx, tenant, label);
    if (issuer) await tx.oAuthIssuer.createMany({ data: { tenant, source: label, issuer }, skipDuplicates: true });
  }

  /**
   * Ends the binding on an edit that needs the secret to be given. The same secret alone is not one, since a
   * configuration file repeats it with every edit.
   */
  async releaseIfReplaced(
    tx: Transaction,
    key: { tenant: string; source: string },
    before: SourceConfig,
    after: SourceConfig | null,
  ): Promise<void> {
    const same =
      before.url === after?.url && SECRET_FIELDS.every((field) => before.oauth?.[field] === after.oauth?.[field]);
    if (!same) await tx.oAuthIssuer.deleteMany({ where: key });
  }
}
