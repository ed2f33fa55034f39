import { isDeepStrictEqual } from 'node:util';
import {
  nameSchema,
  parseInput,
  type MergePatch,
  type Page,
  type PageQuery,
  type ToolgateError,
} from '@toolgate/contracts';
import type { z } from 'zod';
import type { Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import type { Change } from '../config-changes';
import type { RequestAuthor } from '../current-author';
import { NO_WARNINGS, recordForce, withWarnings, type Review } from '../review';
import { caseConflict } from './case-conflict';
import { requireUnmasked } from './kept-secrets';
import { mergePatch } from './merge-patch';
import { openConfig, sealConfig, sealedColumnOf, type NewRow, type ResourceRow } from './resource-row';
import type { ResourceSupport } from './resource-support';

type Where = { tenant: string; name?: string | { gt: string | undefined } };

/** The part of a Prisma model that is used here. */
export interface ResourceTable {
  findMany(query: { where: Where; orderBy?: { name: 'asc' }; take?: number }): PromiseLike<ResourceRow[]>;
  createMany(query: { data: NewRow }): PromiseLike<unknown>;
  updateMany(query: { where: Where; data: NewRow }): PromiseLike<unknown>;
  deleteMany(query: { where: Where }): PromiseLike<unknown>;
}

/** What sets one kind apart. `Input` is a request's body, and `Config` what is stored, secrets included. */
export interface ResourceKind<Input, Config> {
  /** Singular. Its table and its path are this with an `s`. */
  kind: string;
  /** What answers call the name. */
  nameField: 'name' | 'label';
  /** An object schema. */
  schema: z.ZodType<Input>;
  /** Whether changing one needs an admin, and not an operator. */
  adminOnly?: boolean;
  /** Stored encrypted. */
  sealedFields: readonly (keyof Config & string)[];
  /** Dotted paths of the fields that are kept when omitted. */
  keptFields: readonly string[];
  /** The values of the fields that an earlier release did not store. */
  addedFields?: Partial<Config>;
  table(tx: Transaction): ResourceTable;
  /**
   * What to store: the input, with stored secrets in place of those that it masks or omits. Throws a 400 for what the
   * schema cannot check.
   */
  withStoredSecrets(input: Input, previous: Config | null): Config;
  /** The resource as members see it, with every secret masked or left out. Saving a view must change nothing. */
  view(config: Config): object;
  /** By field, the URLs that the tenant's `egress` must allow. */
  addresses(config: Config): Record<string, string | null | undefined>;
}

export interface Stored<Config> {
  name: string;
  config: Config;
  revision: number;
}

/** Checks one save against the rest of its tenant. Each method throws to refuse it. */
export interface Reviewer<Input, Config> {
  /** Runs before any other work on the input, and again inside the transaction. */
  checkInput?(tx: Transaction, input: Input, stored: Config | null): Promise<void>;
  /** Runs before the transaction, so it may wait on the network. */
  review(versions: { draft: Config; stored: Config | null }): Promise<Review>;
}

/** A tenant's providers, sources or webhooks, for their routes and for the configuration document alike. */
export abstract class NamedResources<Input, Config extends object> {
  protected constructor(
    readonly spec: ResourceKind<Input, Config>,
    protected readonly support: ResourceSupport,
  ) {
    support.secretBox.register(sealedColumnOf(spec.kind));
  }

  async list(tenant: string, query: PageQuery): Promise<Page<object>> {
    const where = { tenant, name: { gt: cursorPosition(query) } };
    const rows = await this.spec
      .table(this.support.database)
      .findMany({ where, orderBy: { name: 'asc' }, take: query.limit + 1 });
    return toPage(
      rows,
      query,
      (row) => row.name,
      (row) => this.answer(this.open(row)).body,
    );
  }

  async get(tenant: string, name: string): Promise<Versioned<object>> {
    return this.answer(await this.require(this.support.database, tenant, name));
  }

  put(
    author: RequestAuthor,
    name: string,
    input: Input,
    reviewer?: Reviewer<Input, Config>,
  ): Promise<Versioned<object>> {
    parseInput(nameSchema, name, [this.spec.nameField]);
    return this.save(author, name, reviewer, () => input);
  }

  patch(
    author: RequestAuthor,
    name: string,
    patch: MergePatch,
    reviewer?: Reviewer<Input, Config>,
  ): Promise<Versioned<object>> {
    return this.save(author, name, reviewer, (previous) => {
      if (!previous) throw notFound(this.spec.kind, name);
      return parseInput(this.spec.schema, mergePatch(this.spec.view(previous.config), patch, this.spec.keptFields));
    });
  }

  delete(author: RequestAuthor, name: string): Promise<void> {
    return this.support.changes.apply(author, async (change) => {
      const previous = await this.require(change.tx, author.tenant, name);
      requireMatch(author.ifMatch, previous.revision);
      await this.remove(change, previous);
    });
  }

  /** In order of name, secrets included. */
  async all(tx: Transaction, tenant: string): Promise<Stored<Config>[]> {
    const rows = await this.spec.table(tx).findMany({ where: { tenant }, orderBy: { name: 'asc' } });
    return rows.map((row) => this.open(row));
  }

  async find(tx: Transaction, tenant: string, name: string): Promise<Stored<Config> | null> {
    const [row] = await this.spec.table(tx).findMany({ where: { tenant, name } });
    return row ? this.open(row) : null;
  }

  async require(tx: Transaction, tenant: string, name: string): Promise<Stored<Config>> {
    const stored = await this.find(tx, tenant, name);
    if (!stored) throw notFound(this.spec.kind, name);
    return stored;
  }

  /** The resource as the configuration document has it. */
  exported(_tx: Transaction, _tenant: string, { config }: Stored<Config>): object | Promise<object> {
    return this.spec.view(config);
  }

  /** Checks new URLs against the tenant's `egress`. It may wait on DNS, so call it before the change's transaction. */
  async checkUrls(egress: string[], input: Input, previous: Stored<Config> | null): Promise<void> {
    const before = previous ? this.spec.addresses(previous.config) : {};
    const after = this.spec.addresses(this.configOf(input, previous?.config ?? null));
    for (const [field, url] of Object.entries(after)) {
      if (url && url !== before[field]) await this.support.requireReachable(egress, field, url);
    }
  }

  /** A check of the input that takes too long for the change's transaction. Throws a 400. */
  checkContent?(tenant: string, input: Input, previous: Stored<Config> | null): Promise<void>;

  /** Rules and keys refer to a label by its exact spelling, so a new one may not be one of `names` in another case. */
  caseConflictOf(name: string, names: readonly string[]): ToolgateError | null {
    if (this.spec.nameField !== 'label') return null;
    const lower = name.toLowerCase();
    const twin = names.find((other) => other !== name && other.toLowerCase() === lower);
    return twin === undefined ? null : caseConflict('label', this.spec.kind, name, twin);
  }

  /** Stores and records nothing when nothing differs. */
  async write(change: Change, name: string, input: Input, previous: Stored<Config> | null): Promise<Stored<Config>> {
    const { tx, tenant, revision } = change;
    const before = previous?.config ?? null;
    const config = JSON.parse(JSON.stringify(this.configOf(input, before))) as Config;
    if (previous && isDeepStrictEqual(config, before)) return previous;

    const data = { tenant, name, revision, ...sealConfig(this.support.secretBox, this.spec, tenant, name, config) };
    const table = this.spec.table(tx);
    await (previous ? table.updateMany({ where: { tenant, name }, data }) : table.createMany({ data }));
    await this.changed?.(change, name, before, config);
    const views = { before: before && this.spec.view(before), after: this.describe(before, config) };
    change.record({ action: previous ? 'update' : 'create', kind: this.spec.kind, name, ...views });
    return { name, config, revision };
  }

  async remove(change: Change, { name, config }: Stored<Config>): Promise<void> {
    await this.changed?.(change, name, config, null);
    await this.spec.table(change.tx).deleteMany({ where: { tenant: change.tenant, name } });
    change.record({ action: 'delete', kind: this.spec.kind, name, before: this.spec.view(config) });
  }

  /** What else follows from a change, in its transaction. The row exists while this runs. */
  protected changed?(change: Change, name: string, before: Config | null, after: Config | null): Promise<void>;

  open(row: ResourceRow): Stored<Config> {
    const config = { ...this.spec.addedFields, ...openConfig<Config>(this.support.secretBox, this.spec.kind, row) };
    return { name: row.name, revision: row.revision, config };
  }

  private configOf(input: Input, previous: Config | null): Config {
    for (const field of this.spec.keptFields) {
      const given = field.split('.').reduce<unknown>((parent, step) => (parent as MergePatch | null)?.[step], input);
      requireUnmasked(field, given);
    }
    return this.spec.withStoredSecrets(input, previous);
  }

  /** The view for the audit log. A mask looks the same after a secret changes, so `replaced` names those fields. */
  private describe(before: Config | null, after: Config): object {
    const replaced = this.spec.sealedFields.filter(
      (field) => before && !isDeepStrictEqual(before[field], after[field]),
    );
    return { ...this.spec.view(after), ...(replaced.length > 0 && { replaced }) };
  }

  private async save(
    author: RequestAuthor,
    name: string,
    reviewer: Reviewer<Input, Config> | undefined,
    inputFor: (previous: Stored<Config> | null) => Input,
  ): Promise<Versioned<object>> {
    const { tenant, ifMatch } = author;
    const draftFrom = async (tx: Transaction): Promise<[Input, Stored<Config> | null]> => {
      const previous = await this.find(tx, tenant, name);
      requireMatch(ifMatch, previous?.revision);
      const input = inputFor(previous);
      await reviewer?.checkInput?.(tx, input, previous?.config ?? null);
      return [input, previous];
    };
    const [input, previous] = await draftFrom(this.support.database);
    await this.checkUrls(await this.support.egressOf(tenant), input, previous);
    await this.checkContent?.(tenant, input, previous);
    const stored = previous?.config ?? null;
    const review = (await reviewer?.review({ draft: this.configOf(input, stored), stored })) ?? NO_WARNINGS;
    const answer = await this.support.changes.apply(author, async (change) => {
      const [input, previous] = await draftFrom(change.tx);
      if (!previous) await this.requireDistinctName(change, name);
      const { body, revision } = this.answer(await this.write(change, name, input, previous));
      recordForce(change, this.spec.kind, name, review);
      return new Versioned(withWarnings(body, review), revision);
    });
    await review.afterCommit?.();
    return answer;
  }

  private async requireDistinctName({ tx, tenant }: Change, name: string): Promise<void> {
    const rows = await this.spec.table(tx).findMany({ where: { tenant } });
    const conflict = this.caseConflictOf(
      name,
      rows.map((row) => row.name),
    );
    if (conflict) throw conflict;
  }

  private answer({ name, config, revision }: Stored<Config>): Versioned<object> {
    return new Versioned({ [this.spec.nameField]: name, ...this.spec.view(config) }, revision);
  }
}
