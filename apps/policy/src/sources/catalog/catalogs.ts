import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  ruleListSchema,
  ToolgateError,
  type PageQuery,
  type PolicyFeed,
  type Rule,
  type SourceCheck,
  type SourcePolicy,
  type SourceTools,
  type ToolMemory,
} from '@toolgate/contracts';
import { Database } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { SecretBox } from '../../platform/secrets/secret-box';
import { openSource, sourcePolicy, type SourceConfig } from '../open-source';
import { isToolRow, nameOf, NO_MEMORY, PIN_ROWS } from '../tool-memory';
import { describeInstructions, describeTool } from './describe-tool';
import { knownTool, type KnownTool } from './known-tool';
import { isTool, type CatalogReport } from './listed-tool';
import type { Asker } from './listing-tokens';
import { Listings } from './listings';
import { SourceLister, type Listing, type ListingOptions } from './source-lister';
import { StdioReports } from './stdio-reports';

/** How long a save waits for a source that has never been listed. */
const BRIEF_LISTING_MS = 2000;

/** Whether a source that is about to be stored gets its tools from where the stored one does. */
export const listsAlike = (draft: SourceConfig, stored: SourceConfig | null): boolean =>
  draft.url === stored?.url && draft.command === stored.command && isDeepStrictEqual(draft.openapi, stored.openapi);

/** What sources list: as gateways report it, and as an operator asks for it. */
@Injectable()
export class Catalogs {
  constructor(
    private readonly database: Database,
    private readonly secretBox: SecretBox,
    private readonly lister: SourceLister,
    private readonly listings: Listings,
    private readonly stdioReports: StdioReports,
  ) {}

  async report(report: CatalogReport): Promise<ToolMemory> {
    const { tenant, label, tools, error, personal, generation } = report;
    const seen = { tools, by: personal ? 'user' : 'gateway', generation } as const;
    const memory = error === null ? await this.listings.observe(tenant, label, seen) : NO_MEMORY;
    await this.stdioReports.store(report);
    return memory;
  }

  apiTools: PolicyFeed['apiTools'] = async ({ tenant, label, known }) => {
    const row = await this.database.source.findFirst({ where: { tenant, name: label }, include: { owner: true } });
    const openapi = row && openSource(this.secretBox, row).openapi;
    if (!openapi) throw new ToolgateError('discovery_failed', 'The source has just been changed or deleted.');
    const source = sourcePolicy(this.secretBox, { ...row, pins: [] });
    const read = await this.lister.readDocument(tenant, source, row.owner.egress, openapi);
    if ('ok' in read) throw new ToolgateError(read.code, read.message);
    const { version, digest, tools } = read;
    return digest === known ? null : { version, digest, tools };
  };

  async tools(tenant: string, label: string, query: PageQuery, asker?: Asker): Promise<SourceTools> {
    const offset = Number(cursorPosition(query, /^\d{1,9}$/) ?? 0);
    const { source, rules, ...found } = await this.discover(tenant, label, { asker });
    const hasNoToken = source.user_credential === 'exchange' && !source.openapi && !asker?.userToken;
    const listing = hasNoToken ? await this.asUsersSawIt(tenant, label) : found.listing;
    if (!listing.ok) {
      const message = `Error retrieving tool list from MCP server: '${label}'. Reason: ${listing.message}`;
      throw new ToolgateError(listing.code, message);
    }
    const rows = await this.database.pin.findMany({ where: { tenant, source: label, accepted: true } });
    const accepted = new Map(rows.map((row) => [nameOf(row), row]));
    const listed = listing.tools.filter(isTool);
    const page = toPage(
      listed.slice(offset),
      query,
      () => String(offset + query.limit),
      (tool) => describeTool(tool, { source, rules, listed }, accepted.get(tool.name)),
    );
    const given = listing.tools.find((definition) => !isTool(definition));
    const instructions = given ? describeInstructions(given, source, accepted.get(given.name)) : null;
    return { ...page, instructions, warnings: listing.warnings };
  }

  async check(tenant: string, label: string, asker?: Asker): Promise<SourceCheck> {
    const started = performance.now();
    const { listing } = await this.discover(tenant, label, { asker });
    const duration_ms = Math.round(performance.now() - started);
    if (!listing.ok) {
      return { ok: false, step: listing.step, message: listing.message, tools: null, warnings: [], duration_ms };
    }
    const tools = listing.tools.filter(isTool).length;
    const message = `It lists ${tools} ${tools === 1 ? 'tool' : 'tools'}.`;
    return { ok: true, step: null, message, tools, warnings: listing.warnings, duration_ms };
  }

  /**
   * The tools that a stored source is known to list; a name comes twice if users are shown different definitions. The
   * source is asked briefly if it was never listed, or with `afresh`, so do not call this inside a transaction. Null if
   * there is no such source, or nothing is remembered and it does not answer.
   */
  async knownTools(tenant: string, label: string, afresh = false): Promise<KnownTool[] | null> {
    const row = await this.database.source.findFirst({ where: { tenant, name: label } });
    if (!row) return null;
    const asks = afresh || row.listing === null;
    const answered = asks && (await this.discover(tenant, label, { timeoutMs: BRIEF_LISTING_MS })).listing.ok;
    const where = { tenant, source: label, OR: [{ listed: true }, { personal: true }] };
    const pins = await this.database.pin.findMany({ where, orderBy: { tool: 'asc' } });
    if (pins.length === 0 && !answered && row.listing === null) return null;
    return pins.filter(isToolRow).map((pin) => knownTool({ ...pin, name: nameOf(pin) }));
  }

  /** As `knownTools`, for a source as it is about to be stored. Its tenant need not exist yet. */
  async knownToolsOfDraft(
    tenant: string,
    label: string,
    draft: SourceConfig,
    egress: string[],
    afresh = false,
  ): Promise<KnownTool[] | null> {
    const row = await this.database.source.findFirst({ where: { tenant, name: label } });
    const stored = row && openSource(this.secretBox, row);
    if (listsAlike(draft, stored)) return this.knownTools(tenant, label, afresh);
    // A grant and a gateway's report both belong to a stored source.
    if (draft.oauth || draft.command !== null) return null;
    const source = { ...draft, label, oauth: false, openapi: undefined, generation: 0, ...NO_MEMORY };
    const options = { timeoutMs: BRIEF_LISTING_MS, openapi: draft.openapi };
    const listing = await this.lister.list(tenant, source, egress, options);
    return listing.ok ? listing.tools.filter(isTool).map(knownTool) : null;
  }

  /** The newest definition of each tool that a user was shown. */
  private async asUsersSawIt(tenant: string, label: string): Promise<Listing> {
    const where = { tenant, source: label, personal: true };
    const pins = await this.database.pin.findMany({ where, orderBy: [{ tool: 'asc' }, { seen_at: 'asc' }] });
    const newest = new Map(pins.map((pin) => [pin.tool, { ...pin, name: nameOf(pin) }]));
    const warning =
      "These are the tools that users have been shown so far. To list them live, send your own token in 'x-toolgate-user-token'.";
    return { ok: true, tools: [...newest.values()], warnings: [warning] };
  }

  /** Counts as a discovery: the first is remembered, and a later one's changes are announced. */
  private async discover(
    tenant: string,
    label: string,
    options: ListingOptions,
  ): Promise<{ listing: Listing; source: SourcePolicy; rules: Rule[] }> {
    const row = await this.database.source.findFirst({
      where: { tenant, name: label },
      include: { ...PIN_ROWS, owner: true },
    });
    if (!row) throw notFound('source', label);
    const source = sourcePolicy(this.secretBox, row);
    const { openapi } = openSource(this.secretBox, row);
    const listing = await this.lister.list(tenant, source, row.owner.egress, { ...options, openapi });
    const rules = ruleListSchema.parse(row.owner.rules);
    if (!listing.ok) return { listing, source, rules };
    const memory = await this.listings.observe(tenant, label, {
      tools: listing.tools,
      // One account's list does not tell what the source offers to others.
      by: source.user_credential && !openapi ? 'user' : 'operator',
      generation: row.generation,
    });
    return { listing, source: { ...source, ...memory }, rules };
  }
}
