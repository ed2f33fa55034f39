import { Injectable } from '@nestjs/common';
import {
  ruleListSchema,
  ToolgateError,
  type PageQuery,
  type Rule,
  type SourceCheck,
  type SourcePolicy,
  type SourceTools,
} from '@toolgate/contracts';
import { Database } from '../database/database';
import { notFound } from '../http/not-found';
import { cursorPosition, toPage } from '../http/paging';
import { SecretBox } from '../secrets/secret-box';
import { ACCEPTED_PINS, openSource, sourcePolicy, type SourceConfig } from '../sources/open-source';
import { describeTool } from './describe-tool';
import { knownTool, type KnownTool } from './known-tool';
import type { CatalogReport } from './listed-tool';
import { Pins } from './pins';
import { SourceLister, type Listing } from './source-lister';
import { StdioReports } from './stdio-reports';

/** How long a save waits for a source that has never been listed. */
const BRIEF_LISTING_MS = 2000;

/** What sources list: as gateways report it, and as an operator asks for it. */
@Injectable()
export class Catalogs {
  constructor(
    private readonly database: Database,
    private readonly secretBox: SecretBox,
    private readonly lister: SourceLister,
    private readonly pins: Pins,
    private readonly stdioReports: StdioReports,
  ) {}

  async report(report: CatalogReport): Promise<{ pins: string[] | null }> {
    const { tenant, label, tools, error } = report;
    const pins = error === null ? await this.pins.observe(tenant, label, tools) : null;
    await this.stdioReports.store(report);
    return { pins };
  }

  async tools(tenant: string, label: string, query: PageQuery): Promise<SourceTools> {
    const offset = Number(cursorPosition(query, /^\d{1,9}$/) ?? 0);
    const { listing, source, rules } = await this.discover(tenant, label);
    if (!listing.ok) {
      const message = `Error retrieving tool list from MCP server: '${label}'. Reason: ${listing.message}`;
      throw new ToolgateError(listing.code, message);
    }
    const rows = await this.database.pin.findMany({ where: { tenant, source: label, accepted: true } });
    const accepted = new Map(rows.map((row) => [JSON.parse(row.tool) as string, row]));
    const page = toPage(
      listing.tools.slice(offset),
      query,
      () => String(offset + query.limit),
      (tool) => describeTool(tool, source, { rules }, accepted.get(tool.name)),
    );
    return { ...page, warnings: listing.warnings };
  }

  async check(tenant: string, label: string): Promise<SourceCheck> {
    const started = performance.now();
    const { listing } = await this.discover(tenant, label);
    const duration_ms = Math.round(performance.now() - started);
    if (!listing.ok) {
      return { ok: false, step: listing.step, message: listing.message, tools: null, warnings: [], duration_ms };
    }
    const tools = listing.tools.length;
    const message = `It lists ${tools} ${tools === 1 ? 'tool' : 'tools'}.`;
    return { ok: true, step: null, message, tools, warnings: listing.warnings, duration_ms };
  }

  /**
   * The tools that a stored source is known to list. One that was never listed is asked briefly, so do not call this
   * inside a transaction. Null if there is no such source or it does not answer.
   */
  async knownTools(tenant: string, label: string): Promise<KnownTool[] | null> {
    if ((await this.database.source.count({ where: { tenant, name: label } })) === 0) return null;
    const { listing } = await this.discover(tenant, label, BRIEF_LISTING_MS);
    return listing.ok ? listing.tools.map(knownTool) : null;
  }

  /** As `knownTools`, for a source as it is about to be stored. Its tenant need not exist yet. */
  async knownToolsOfDraft(
    tenant: string,
    label: string,
    draft: SourceConfig,
    egress: string[],
  ): Promise<KnownTool[] | null> {
    const row = await this.database.source.findFirst({ where: { tenant, name: label } });
    const stored = row && openSource(this.secretBox, row);
    if (stored?.url === draft.url && stored.command === draft.command) return this.knownTools(tenant, label);
    // A grant and a gateway's report both belong to a stored source.
    if (draft.oauth || draft.command !== null) return null;
    const source = { ...draft, label, oauth: false, generation: 0, pins: null };
    const listing = await this.lister.list(tenant, source, egress, BRIEF_LISTING_MS);
    return listing.ok ? listing.tools.map(knownTool) : null;
  }

  /** Counts as a discovery: it sets a pinned source's first pins, and notices its changes. */
  private async discover(
    tenant: string,
    label: string,
    timeoutMs?: number,
  ): Promise<{ listing: Listing; source: SourcePolicy; rules: Rule[] }> {
    const row = await this.database.source.findFirst({
      where: { tenant, name: label },
      include: { ...ACCEPTED_PINS, owner: true },
    });
    if (!row) throw notFound('source', label);
    const source = sourcePolicy(this.secretBox, row);
    const listing = await this.lister.list(tenant, source, row.owner.egress, timeoutMs);
    const pins = listing.ok ? await this.pins.observe(tenant, label, listing.tools) : source.pins;
    return { listing, source: { ...source, pins }, rules: ruleListSchema.parse(row.owner.rules) };
  }
}
