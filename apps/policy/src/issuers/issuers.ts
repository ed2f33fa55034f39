import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  invalidField,
  isSecureUrl,
  issuerInputSchema,
  issuerLookup,
  maskUrl,
  SECRET_MASK,
  ToolgateError,
  type IssuerInput,
  type IssuerPolicy,
} from '@toolgate/contracts';
import type { Change } from '../changes/config-changes';
import { keptSecret, keptUrl, maskSecret } from '../changes/resources/kept-secrets';
import { NamedResources, type ResourceKind, type Stored } from '../changes/resources/named-resources';
import { requireSingleModels } from '../changes/resources/require-single-models';
import { ResourceSupport } from '../changes/resources/resource-support';
import type { Transaction } from '../platform/database/database';

export type IssuerConfig = Omit<IssuerPolicy, 'name'> & { client_secret: string | null };

export const issuerKind: ResourceKind<IssuerInput, IssuerConfig> = {
  kind: 'issuer',
  nameField: 'name',
  schema: issuerInputSchema,
  sealedFields: ['jwks_url', 'client_secret'],
  keptFields: ['client_secret'],
  addedFields: { models: null },
  table: (tx) => tx.issuer,
  withStoredSecrets(input, previous) {
    requireSingleModels(input.models, previous?.models);
    const jwks_url = input.jwks_url && keptUrl('jwks_url', input.jwks_url, previous?.jwks_url);
    // A secret belongs to its client, and goes when that does.
    const given =
      input.client_id === null && (input.client_secret ?? SECRET_MASK) === SECRET_MASK ? null : input.client_secret;
    const client_secret = keptSecret(
      'client_secret',
      given,
      previous?.client_secret,
      input.issuer !== previous?.issuer,
    );
    if (client_secret !== null && input.client_id === null) throw invalidField('client_secret', 'needs a client ID');
    return { ...input, jwks_url, client_secret };
  },
  view: (config) => ({
    issuer: config.issuer,
    audience: config.audience,
    jwks_url: config.jwks_url && maskUrl(config.jwks_url),
    user_claim: config.user_claim,
    groups_claim: config.groups_claim,
    tools: config.tools,
    models: config.models,
    attach: config.attach,
    client_id: config.client_id,
    client_secret: maskSecret(config.client_secret),
  }),
  // With keys at their own URL and no client, the issuer is only a name.
  addresses: ({ issuer, jwks_url, client_id }) => ({
    issuer: jwks_url === null || client_id !== null ? issuer : null,
    jwks_url,
  }),
};

/** The `lookup` column for what `issuerLookup` gives, which may be too long for an index. */
export const lookupDigest = (lookup: string): string => hash('sha256', lookup);

/** The identity providers whose tokens name a tenant's users. */
@Injectable()
export class Issuers extends NamedResources<IssuerInput, IssuerConfig> {
  constructor(support: ResourceSupport) {
    super(issuerKind, support);
  }

  /** What gateways know of them. */
  async policies(tx: Transaction, tenant: string): Promise<IssuerPolicy[]> {
    const all = await this.all(tx, tenant);
    return all.map(({ name, config: { client_secret: _secret, ...config } }) => ({ name, ...config }));
  }

  override async checkUrls(egress: string[], input: IssuerInput, previous: Stored<IssuerConfig> | null): Promise<void> {
    await super.checkUrls(egress, input, previous);
    for (const [field, url] of Object.entries(this.spec.addresses({ ...input, client_secret: null }))) {
      if (url && !isSecureUrl(url)) throw invalidField(field, 'must use https, except on loopback');
    }
  }

  /**
   * Throws a 409 if another issuer of the tenant has the same URL and audience. It is no part of `write`, since a
   * document may give them to a new name before the old one is deleted.
   */
  async requireSole(tx: Transaction, tenant: string, name: string, input: IssuerInput): Promise<void> {
    const where = { tenant, name: { not: name }, lookup: lookupDigest(issuerLookup(input)) };
    const twin = await tx.issuer.findFirst({ where, select: { name: true } });
    if (twin) throw taken(`the issuer '${twin.name}'`);
  }

  /** Changes run one at a time, so two tenants cannot both pass the check. */
  protected override async changed(
    { tx, tenant }: Change,
    name: string,
    _before: IssuerConfig | null,
    after: IssuerConfig | null,
  ): Promise<void> {
    if (!after) return;
    const lookup = lookupDigest(issuerLookup(after));
    if ((await tx.issuer.count({ where: { lookup, tenant: { not: tenant } } })) > 0) throw taken('another tenant');
    await tx.issuer.updateMany({ where: { tenant, name }, data: { lookup } });
  }
}

function taken(owner: string): ToolgateError {
  return new ToolgateError('conflict', `This 'audience' at this issuer belongs to ${owner}.`, { param: 'audience' });
}
