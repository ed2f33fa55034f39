import { Injectable } from '@nestjs/common';
import { invalidField, maskUrl, SECRET_MASK, sinkInputSchema, type SinkInput } from '@toolgate/contracts';
import { readHead } from '../audit/log/read-chain';
import type { Change } from '../changes/config-changes';
import { keptHeaders, keptSecret, keptUrl, maskSecret } from '../changes/resources/kept-secrets';
import { NamedResources, type ResourceKind } from '../changes/resources/named-resources';
import { ResourceSupport } from '../changes/resources/resource-support';
import { Cursors } from './cursors';

export type SinkConfig = SinkInput & { headers: Record<string, string>; secret_access_key: string | null };

export const sinkKind: ResourceKind<SinkInput, SinkConfig> = {
  kind: 'sink',
  nameField: 'name',
  schema: sinkInputSchema,
  sealedFields: ['url', 'headers', 'secret_access_key'],
  keptFields: ['headers', 'secret_access_key'],
  table: (tx) => tx.sink,
  withStoredSecrets(input, previous) {
    const url = keptUrl('url', input.url, previous?.url);
    const moved = url !== previous?.url;
    const storedKey = input.kind === 's3' ? previous?.secret_access_key : null;
    const config = {
      ...input,
      url,
      headers: keptHeaders(input.headers, previous?.headers ?? {}, moved),
      secret_access_key: keptSecret('secret_access_key', input.secret_access_key, storedKey, moved),
    };
    requireCoherent(config);
    return config;
  },
  view: (config) => ({
    ...config,
    url: maskUrl(config.url),
    headers: Object.fromEntries(Object.keys(config.headers).map((name) => [name, SECRET_MASK])),
    secret_access_key: maskSecret(config.secret_access_key),
  }),
  addresses: ({ url }) => ({ url }),
};

function requireCoherent(config: SinkConfig): void {
  const isS3 = config.kind === 's3';
  for (const field of ['access_key_id', 'secret_access_key', 'region'] as const) {
    if (!isS3 && config[field] !== null) throw invalidField(field, "is only for the kind 's3'");
    if (isS3 && config[field] === null && field !== 'region')
      throw invalidField(field, "is required for the kind 's3'");
  }
  if (!isS3) return;
  const { username, password, search } = new URL(config.url);
  if (username || password || search) throw invalidField('url', 'a bucket has no query, user name or password');
  const signed = Object.keys(config.headers).find((name) =>
    /^(authorization|x-amz-(date|content-sha256))$/i.test(name),
  );
  if (signed) throw invalidField(`headers.${signed}`, "is set by the request's signature");
}

/** What decides which copy a sink writes. A URL's query and user-info are credentials, and so no part of it. */
function copyOf({ kind, format, after, url }: SinkConfig): string {
  const { origin, pathname } = new URL(url);
  return JSON.stringify([kind, format, after, origin, pathname]);
}

@Injectable()
export class Sinks extends NamedResources<SinkInput, SinkConfig> {
  constructor(
    support: ResourceSupport,
    private readonly cursors: Cursors,
  ) {
    super(sinkKind, support);
  }

  protected override async changed(
    { tx, tenant }: Change,
    name: string,
    before: SinkConfig | null,
    config: SinkConfig | null,
  ): Promise<void> {
    if (!config) return;
    if (before && copyOf(before) === copyOf(config)) return this.cursors.retryNow(tx, tenant, name);
    const { seq } = await readHead(tx, tenant);
    if (config.after > seq) throw invalidField('after', `must be at most ${seq}, the log's last event`);
    await this.cursors.restart(tx, tenant, name, config.after);
  }
}
