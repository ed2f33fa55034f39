import { Injectable } from '@nestjs/common';
import { ruleListSchema, type KeyPolicy, type PolicyFeed, type Snapshot } from '@toolgate/contracts';
import type { Stored } from '../changes/resources/named-resources';
import type { Key as KeyRow } from '../generated/client';
import { Issuers, lookupDigest } from '../issuers/issuers';
import { Database, type Transaction } from '../platform/database/database';
import { PREPARED } from '../platform/database/statement-name';
import { NOW } from '../platform/database/database-clock';
import { SecretBox } from '../platform/secrets/secret-box';
import { Catalogs } from '../sources/catalog/catalogs';
import { sourcePolicy } from '../sources/open-source';
import { PIN_ROWS } from '../sources/tool-memory';
import { Budgets } from '../spending/budgets/budgets';
import { Prices } from '../spending/prices/prices';
import { keyRecord } from '../tenants/keys/key-view';
import { inRoutingOrder } from '../tenants/providers/provider-warnings';
import { Providers } from '../tenants/providers/providers';
import { tenantView } from '../tenants/tenant-view';

type Changes = Awaited<ReturnType<PolicyFeed['changes']>>;

@Injectable()
export class Feed implements PolicyFeed {
  constructor(
    private readonly database: Database,
    private readonly secretBox: SecretBox,
    private readonly providers: Providers,
    private readonly budgets: Budgets,
    private readonly prices: Prices,
    private readonly issuers: Issuers,
    private readonly catalogs: Catalogs,
  ) {}

  /**
   * One statement, so the revision and the tenants are consistent. A gateway whose revision is ahead has outlived a
   * restore, and is given every tenant.
   */
  changes: PolicyFeed['changes'] = async ({ since }) => {
    const [changes] = await this.database.direct.$queryRaw<[Changes]>`${PREPARED}
      SELECT i.revision, (
        SELECT coalesce(json_agg(json_build_object('tenant', name, 'revision', revision)), '[]') FROM tenants
        WHERE revision > CASE WHEN ${since}::float8 > i.revision THEN 0 ELSE ${since}::float8 END::int) AS tenants
      FROM installation i`;
    return changes;
  };

  /** An unknown key costs one indexed read and no transaction. */
  snapshot: PolicyFeed['snapshot'] = async ({ key_hash }) => {
    if ((await tenantOf(this.database, key_hash)) === undefined) return null;
    const read = async (tx: Transaction): Promise<Snapshot | null> => {
      const owner = await tenantOf(tx, key_hash);
      return owner === undefined ? null : this.read(tx, owner);
    };
    return this.database.$transaction(read, { isolationLevel: 'RepeatableRead' });
  };

  reportCatalog: PolicyFeed['reportCatalog'] = (report) => this.catalogs.report(report);

  apiTools: PolicyFeed['apiTools'] = (input) => this.catalogs.apiTools(input);

  /** It waits for no lock, so it can neither delay a change nor deadlock with one. */
  keysUsed: PolicyFeed['keysUsed'] = async ({ ids }) => {
    await this.database.$executeRaw`
      UPDATE keys SET last_used_at = ${NOW}
      WHERE id IN (SELECT id FROM keys WHERE id = ANY (${ids}::text[]) FOR UPDATE SKIP LOCKED)`;
    return null;
  };

  private async read(tx: Transaction, tenant: string): Promise<Snapshot> {
    const row = await tx.tenant.findUniqueOrThrow({ where: { name: tenant } });
    // One by one: Prisma sends the queries of an `include` at once, and a transaction's connection takes one at a time.
    const where = { tenant };
    const keys = await tx.key.findMany({ where, orderBy: { id: 'asc' } });
    const sources = await tx.source.findMany({ where, orderBy: { name: 'asc' }, include: PIN_ROWS });
    const { name, retention_days: _days, legal_hold: _hold, ...settings } = tenantView(row);
    return {
      version: 1,
      tenant: name,
      revision: row.revision,
      ...settings,
      keys: keys.map(keyPolicy),
      issuers: await this.issuers.policies(tx, tenant),
      providers: inRoutingOrder(named(await this.providers.all(tx, tenant))),
      budgets: named(await this.budgets.all(tx, tenant)),
      prices: named(await this.prices.all(tx, tenant)),
      sources: sources.map((source) => sourcePolicy(this.secretBox, source)),
      rules: ruleListSchema.parse(row.rules),
    };
  }
}

/** Whose key has this hash, or whose issuer has this lookup. */
async function tenantOf(tx: Transaction, hash: string): Promise<string | undefined> {
  const select = { tenant: true };
  if (/^[0-9a-f]{64}$/.test(hash)) return (await tx.key.findUnique({ where: { hash }, select }))?.tenant;
  return (await tx.issuer.findFirst({ where: { lookup: lookupDigest(hash) }, select }))?.tenant;
}

function named<Config>(stored: Stored<Config>[]): (Config & { name: string })[] {
  return stored.map(({ name, config }) => ({ name, ...config }));
}

function keyPolicy(row: KeyRow): KeyPolicy {
  const { prefix: _prefix, created_at: _created, ...key } = keyRecord(row);
  return { ...key, hash: row.hash };
}
