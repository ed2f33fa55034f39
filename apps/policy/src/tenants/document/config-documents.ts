import { Injectable } from '@nestjs/common';
import {
  invalidField,
  nameSchema,
  parseInput,
  SECRET_MASK,
  ToolgateError,
  type ConfigDiff,
  type ConfigDocument,
  type Member,
  type TenantInput,
} from '@toolgate/contracts';
import { redactSizeProblem, requireValidRules } from '@toolgate/decision';
import { ConfigChanges, type Change, type Edit } from '../../changes/config-changes';
import type { RequestAuthor } from '../../changes/current-author';
import type { NamedResources, Stored } from '../../changes/resources/named-resources';
import { recordForce, withWarnings } from '../../changes/review';
import { Issuers } from '../../issuers/issuers';
import { isAdmin } from '../../platform/access/member-view';
import { Database, type Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import { Sinks } from '../../sinks/sinks';
import { SlackChannels } from '../../slack/slack-channels';
import { redactPatternsOf } from '../../sources/require-redact-fits';
import { Sources } from '../../sources/sources';
import { ToolNames } from '../../sources/tool-names/tool-names';
import { Budgets } from '../../spending/budgets/budgets';
import { Prices } from '../../spending/prices/prices';
import { WebhookResources } from '../../webhooks/webhook-resources';
import { providerWarnings } from '../providers/provider-warnings';
import { Providers } from '../providers/providers';
import { approverWarnings } from '../rules/approver-warnings';
import { Rules } from '../rules/rules';
import { requireEgressEntries, saveTenant } from '../save-tenant';

type SectionName = 'providers' | 'sources' | 'issuers' | 'budgets' | 'prices' | 'webhooks' | 'sinks' | 'slack_channels';
type Resources = NamedResources<unknown, object>;

/** A tenant's rules and named resources as one document. Its ETag is the tenant's revision. */
@Injectable()
export class ConfigDocuments {
  private readonly sections: [SectionName, Resources][];

  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly rules: Rules,
    private readonly toolNames: ToolNames,
    private readonly issuers: Issuers,
    private readonly budgets: Budgets,
    providers: Providers,
    prices: Prices,
    sources: Sources,
    webhooks: WebhookResources,
    sinks: Sinks,
    slack_channels: SlackChannels,
  ) {
    this.sections = Object.entries({
      providers,
      sources,
      issuers,
      budgets,
      prices,
      webhooks,
      sinks,
      slack_channels,
    }) as unknown as [SectionName, Resources][];
  }

  export(tenant: string): Promise<Versioned<object>> {
    const read = async (tx: Transaction): Promise<Versioned<object>> => {
      const document: Record<string, unknown> = { version: 1 };
      for (const [section, resources] of this.sections) {
        const entries: [string, object][] = [];
        for (const stored of await resources.all(tx, tenant)) {
          entries.push([stored.name, withoutSecrets(resources, await resources.exported(tx, tenant, stored))]);
        }
        document[section] = Object.fromEntries(entries);
      }
      return new Versioned({ ...document, ...(await this.rules.get(tenant, tx)).body }, await revisionOf(tx, tenant));
    };
    return this.database.$transaction(read, { isolationLevel: 'RepeatableRead' });
  }

  /** All or nothing. A dry run does the same work and rolls it back. */
  async apply(
    author: RequestAuthor,
    member: Member,
    document: ConfigDocument,
    { dryRun, force }: { dryRun: boolean; force: boolean },
  ): Promise<ConfigDiff> {
    const name = parseInput(nameSchema, author.tenant, ['tenant']);
    const existing = await this.database.tenant.findFirst({ where: { name, deleted_at: null } });
    const settings = existing ?? newSettings(name, member, document);
    if (document.rules) requireValidRules(document.rules);
    const tooLarge = redactSizeProblem(Object.values(document.sources ?? {}).flatMap(redactPatternsOf));
    if (tooLarge) throw invalidField('sources', tooLarge);
    await this.checkAhead(name, settings.egress, document);
    const checked = await this.toolNames.reviewDocument(name, settings.egress, document, force);
    const review = dryRun ? checked : await this.rules.prepare(name, document.rules ?? [], checked);
    review.warnings.push(...(await approverWarnings(this.database, name, document.rules ?? [])));
    const createWith = existing ? undefined : document.create_with;
    const work = async (change: Change): Promise<readonly Edit[]> => {
      // Another request may have created it meanwhile, and then its settings stand.
      if (createWith && (await change.tx.tenant.count({ where: { name, deleted_at: null } })) === 0) {
        await saveTenant(change, author, () => createWith);
      }
      requireMatch(author.ifMatch, await revisionOf(change.tx, change.tenant));
      await this.write(change, document);
      const edits = [...change.edits];
      this.requireRoleFor(edits, member);
      recordForce(change, 'config', 'config', review);
      return edits;
    };
    const edits = await this.changes.apply(author, work, { dryRun, createsTenant: !existing });
    if (!dryRun) await review.afterCommit?.();
    const changes = edits.map(({ before = null, after = null, ...edit }) => ({ ...edit, before, after }));
    const { providers = {}, budgets = {}, issuers = {} } = document;
    const warnings = [
      ...review.warnings,
      ...providerWarnings(providers, Object.keys(providers)),
      ...(await this.budgets.warnings(name, budgets, Object.keys(issuers))),
    ];
    return withWarnings({ dry_run: dryRun, changes: changes as ConfigDiff['changes'] }, { ...review, warnings });
  }

  private async checkAhead(tenant: string, egress: string[], document: ConfigDocument): Promise<void> {
    for (const [section, resources] of this.sections) {
      const wanted = document[section];
      if (!wanted) continue;
      const stored = await byName(resources, this.database, tenant);
      const results = await Promise.allSettled(
        Object.entries<unknown>(wanted).map(async ([name, input]) => {
          const previous = stored.get(name) ?? null;
          await resources.checkUrls(egress, input, previous).catch(within(section, name));
          await resources.checkContent?.(tenant, input, previous).catch(within(section, name));
        }),
      );
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    }
  }

  /** An operator's document may repeat what only an admin can change. */
  private requireRoleFor(edits: readonly Edit[], member: Member): void {
    for (const [section, { spec }] of this.sections) {
      if (!spec.adminOnly || isAdmin(member) || !edits.some(({ kind }) => kind === spec.kind)) continue;
      throw new ToolgateError('forbidden', `Changing '${section}' needs the role admin.`, { param: section });
    }
  }

  private async write(change: Change, document: ConfigDocument): Promise<void> {
    for (const [section, resources] of this.sections) {
      const wanted = document[section];
      if (!wanted) continue;
      const stored = await byName(resources, change.tx, change.tenant);
      const names = Object.keys(wanted);
      for (const [name, input] of Object.entries<unknown>(wanted)) {
        const conflict = stored.has(name) ? null : resources.caseConflictOf(name, names);
        if (conflict) within(section, name)(conflict);
        await resources.write(change, name, input, stored.get(name) ?? null).catch(within(section, name));
        stored.delete(name);
      }
      for (const unwanted of stored.values()) await resources.remove(change, unwanted);
    }
    for (const [name, input] of Object.entries(document.issuers ?? {})) {
      await this.issuers.requireSole(change.tx, change.tenant, name, input).catch(within('issuers', name));
    }
    if (document.rules) await this.rules.write(change, document.rules);
  }
}

function newSettings(name: string, member: Member, { create_with: settings }: ConfigDocument): TenantInput {
  if (!settings) throw notFound('tenant', name);
  if (!isAdmin(member)) {
    throw new ToolgateError('forbidden', `There is no tenant '${name}', and creating one needs the role admin.`);
  }
  requireEgressEntries(settings, ['create_with']);
  return settings;
}

async function revisionOf(tx: Transaction, name: string): Promise<number> {
  return (await tx.tenant.findUniqueOrThrow({ where: { name }, select: { revision: true } })).revision;
}

async function byName(resources: Resources, tx: Transaction, tenant: string): Promise<Map<string, Stored<object>>> {
  return new Map((await resources.all(tx, tenant)).map((stored) => [stored.name, stored]));
}

/** Leaves out the fields that hold nothing but secrets. Applying the document keeps those. */
function withoutSecrets({ spec }: Resources, view: object): object {
  const isMasked = (value: unknown): boolean =>
    value === SECRET_MASK || (typeof value === 'object' && Object.values(value ?? {}).includes(SECRET_MASK));
  const fields = Object.entries(view);
  return Object.fromEntries(fields.filter(([field, value]) => !(spec.keptFields.includes(field) && isMasked(value))));
}

/** Rethrows an error with its field named by its place in the document. */
function within(section: string, name: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ToolgateError) || error.param === null) throw error;
    const param = `${section}.${name}.${error.param}`;
    throw new ToolgateError(
      error.code,
      error.message.replace(`'${error.param}'`, () => `'${param}'`),
      { param },
    );
  };
}
