import { INSTRUCTIONS_NAME, memoize, type SourcePolicy, type ToolMemory } from '@toolgate/contracts';
import { listingDigest, type Catalog } from '@toolgate/discovery';
import type { Target } from '@toolgate/mcp-transport';
import { cleanDefinition } from '../content/clean-definition';
import { cleanInstructions } from '../content/clean-instructions';
import type { ToolRuntime } from '../context/tool-runtime';

/** The pause after a report that failed. */
const RETRY_MS = 1000;

export interface Listing {
  readonly target: Target;
  readonly catalog: Catalog;
  /** Whether it was made with a request's own headers, or a user's own credential. */
  readonly personal: boolean;
}

/** A catalog as the policy app remembers it: its tools, and its instructions as one more definition. */
export function reportedDefinitions(
  { tools, instructions }: Catalog,
  target: Target,
): { name: string; fingerprint: string; definition: string }[] {
  const definitions = tools.map((tool) => ({
    name: tool.name,
    fingerprint: tool.fingerprint,
    definition: cleanDefinition(tool, target).definitionText,
  }));
  if (!instructions) return definitions;
  const definition = cleanInstructions(instructions, target).definitionText;
  return [...definitions, { name: INSTRUCTIONS_NAME, fingerprint: instructions.fingerprint, definition }];
}

const fingerprinted = memoize(({ tools, instructions }: Catalog) => (instructions ? [...tools, instructions] : tools));

/** Tells the policy app what a source lists. `generation` is the one that it was listed under, if known. */
export function reportCatalog(
  { feed }: Pick<ToolRuntime, 'feed'>,
  label: string,
  { target, catalog, personal }: Listing,
  generation?: number,
): Promise<ToolMemory> {
  const tools = reportedDefinitions(catalog, target);
  return feed.reportCatalog({ tenant: target.tenant, label, tools, error: null, personal, generation });
}

interface Reports {
  /**
   * The snapshot's source, updated with the answer to the latest report. It is kept here because a first listing makes
   * no new snapshot.
   */
  source: SourcePolicy;
  underWay: Map<Catalog, Promise<SourcePolicy>>;
  /** Set while reports fail, by `performance.now`. */
  retryAt: number | null;
}

const reportsOf = memoize((source: SourcePolicy): Reports => ({ source, underWay: new Map(), retryAt: null }));

/**
 * The labels under which a catalog has been reported. This outlasts snapshots: if gateways reported their cached lists
 * again after each change, two with different lists would overwrite each other for ever.
 */
const reportedFor = memoize<Catalog, Set<string>>(() => new Set());

/**
 * Reports a listing that differs from what is remembered, and gives the source with all that is then remembered.
 * `fresh`: the server has just given it. It throws only for a pinned source whose pins are not known.
 */
export function withToolMemory(
  runtime: Pick<ToolRuntime, 'feed'>,
  stored: SourcePolicy,
  listing: Listing,
  fresh: boolean,
): SourcePolicy | Promise<SourcePolicy> {
  const reports = reportsOf(stored);
  const { source, underWay, retryAt } = reports;
  const { catalog, personal } = listing;
  const reported = reportedFor(catalog);
  if (source.pins !== null) {
    if (reported.has(source.label) && (personal || !fresh)) return source;
    if (isKnown(source, listing)) {
      reported.add(source.label);
      return source;
    }
  }

  const needed = source.pin && source.pins === null;
  if (!needed && retryAt !== null && performance.now() < retryAt) return source;
  const report = underWay.get(catalog) ?? send(runtime, reports, listing);
  if (needed) return report;
  const answer = report.catch(() => reports.source);
  return retryAt === null ? answer : source;
}

function isKnown(source: SourcePolicy, { catalog, personal }: Listing): boolean {
  if (!personal) return listingDigest(fingerprinted(catalog)) === source.listing;
  const pins = new Set(source.pins);
  return fingerprinted(catalog).every(({ fingerprint }) => pins.has(fingerprint));
}

function send(runtime: Pick<ToolRuntime, 'feed'>, reports: Reports, listing: Listing): Promise<SourcePolicy> {
  const { label, generation } = reports.source;
  const { catalog } = listing;
  const report = reportCatalog(runtime, label, listing, generation)
    .then(
      (memory) => {
        reportedFor(catalog).add(label);
        reports.retryAt = null;
        return (reports.source = { ...reports.source, ...memory });
      },
      (error: unknown) => {
        reportedFor(catalog).delete(label);
        reports.retryAt = performance.now() + RETRY_MS;
        throw error;
      },
    )
    .finally(() => reports.underWay.delete(catalog));
  reports.underWay.set(catalog, report);
  return report;
}
