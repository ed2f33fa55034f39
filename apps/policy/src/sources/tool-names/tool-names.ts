import { Injectable } from '@nestjs/common';
import { ruleListSchema, type ConfigDocument, type Rule } from '@toolgate/contracts';
import { isNearMiss } from '@toolgate/naming';
import { toReview, type Review } from '../../changes/review';
import { Database } from '../../platform/database/database';
import { SecretBox } from '../../platform/secrets/secret-box';
import { Catalogs, listsAlike } from '../catalog/catalogs';
import { openSource, type SourceConfig } from '../open-source';
import { sourceKind } from '../source-kind';
import { keyChecks, ruleChecks, sourceChecks, type Check, type KeyLists } from './checks';
import { findProblems, type ListTools } from './find-problems';
import { listEach } from './list-each';
import { splitPattern } from './name-problems';

interface SourceVersions {
  draft: SourceConfig;
  stored: SourceConfig | null;
}

const hasMoved = ({ draft, stored }: SourceVersions): boolean => !listsAlike(draft, stored);

/** Sources that are about to be stored, and where their tenant may connect. */
interface Drafts {
  sources: ReadonlyMap<string, SourceVersions>;
  egress: string[];
  /** Whether they replace all that are stored. */
  only: boolean;
}

/**
 * Checks the labels, tools and arguments that a save names against what the tenant's sources list. Each review throws
 * a 400 for a new misspelling unless `force` is set. It may ask servers, so it comes before the change's transaction.
 */
@Injectable()
export class ToolNames {
  constructor(
    private readonly database: Database,
    private readonly secretBox: SecretBox,
    private readonly catalogs: Catalogs,
  ) {}

  async reviewRules(tenant: string, rules: readonly Rule[], force: boolean): Promise<Review> {
    return this.review(tenant, ruleChecks(rules, await this.storedRules(tenant)), force);
  }

  async reviewStoredRules(tenant: string): Promise<Review> {
    const rules = await this.storedRules(tenant);
    return this.review(tenant, ruleChecks(rules, rules), false);
  }

  reviewKey(
    tenant: string,
    key: KeyLists & { name: string },
    stored: KeyLists | null,
    force: boolean,
  ): Promise<Review> {
    return this.review(tenant, keyChecks(`the key '${key.name}'`, key, stored), force);
  }

  reviewIssuer(
    tenant: string,
    name: string,
    { draft, stored }: { draft: KeyLists; stored: KeyLists | null },
    force: boolean,
  ): Promise<Review> {
    return this.review(tenant, keyChecks(`the issuer '${name}'`, draft, stored), force);
  }

  /** At a new address, the rules that were written for the source are checked too. */
  async reviewSource(tenant: string, label: string, versions: SourceVersions, force: boolean): Promise<Review> {
    const row = await this.database.tenant.findUniqueOrThrow({ where: { name: tenant } });
    const namesIt = ({ tools }: Rule): boolean =>
      tools.map(splitPattern).some(([written]) => written === label || isNearMiss(written, label));
    const rules = hasMoved(versions) ? ruleListSchema.parse(row.rules).filter(namesIt) : [];
    const checks = [...sourceChecks(label, versions.draft, versions.stored), ...ruleChecks(rules, rules)];
    return this.review(tenant, checks, force, {
      sources: new Map([[label, versions]]),
      egress: row.egress,
      only: false,
    });
  }

  /** The tenant need not exist. A document that has sources and no rules is checked with the stored rules. */
  async reviewDocument(tenant: string, egress: string[], document: ConfigDocument, force: boolean): Promise<Review> {
    const storedRules = await this.storedRules(tenant);
    const ofIssuers = await this.issuerChecks(tenant, document);
    if (!document.sources) {
      return this.review(tenant, [...ofIssuers, ...ruleChecks(document.rules ?? [], storedRules)], force);
    }

    const rows = await this.database.source.findMany({ where: { tenant } });
    const stored = new Map(rows.map((row) => [row.name, openSource(this.secretBox, row)]));
    const sources = new Map<string, SourceVersions>();
    const checks = Object.entries(document.sources).flatMap(([label, input]) => {
      const before = stored.get(label) ?? null;
      sources.set(label, { draft: sourceKind.withStoredSecrets(input, before), stored: before });
      return sourceChecks(label, input, before, `sources.${label}.`);
    });
    const all = [...checks, ...ofIssuers, ...ruleChecks(document.rules ?? storedRules, storedRules)];
    return this.review(tenant, all, force, { sources, egress, only: true });
  }

  private async issuerChecks(tenant: string, { issuers }: ConfigDocument): Promise<Check[]> {
    if (!issuers) return [];
    const rows = await this.database.issuer.findMany({ where: { tenant } });
    const stored = new Map(rows.map(({ name, settings }) => [name, settings as unknown as KeyLists]));
    return Object.entries(issuers).flatMap(([name, input]) =>
      keyChecks(`the issuer '${name}'`, input, stored.get(name) ?? null, `issuers.${name}.`),
    );
  }

  private async review(tenant: string, checks: Check[], force: boolean, drafts?: Drafts): Promise<Review> {
    const changed = [...(drafts?.sources ?? [])].filter(
      ([, each]) => hasMoved(each) || each.draft.pin !== each.stored?.pin,
    );
    const answered = new Map<string, boolean>();
    const list: ListTools = async (label, afresh) => {
      const draft = drafts?.sources.get(label)?.draft;
      const tools = await (drafts && draft
        ? this.catalogs.knownToolsOfDraft(tenant, label, draft, drafts.egress, afresh)
        : this.catalogs.knownTools(tenant, label, afresh));
      answered.set(label, tools !== null);
      return tools;
    };
    const findings = checks.length === 0 ? [] : await findProblems(checks, await this.labels(tenant, drafts), list);
    // A draft's listing is not stored. So list the source again after the commit, as the baseline that later listings
    // are compared with.
    const toRemember = changed.filter(([label, { draft }]) => draft.pin || answered.get(label)).map(([label]) => label);
    const afterCommit = (): Promise<void> => listEach(toRemember, (label) => this.catalogs.knownTools(tenant, label));
    return { ...toReview(findings, force), afterCommit };
  }

  private async labels(tenant: string, drafts: Drafts | undefined): Promise<string[]> {
    const rows = drafts?.only ? [] : await this.database.source.findMany({ where: { tenant }, select: { name: true } });
    return [...rows.map((row) => row.name), ...(drafts?.sources.keys() ?? [])].sort();
  }

  private async storedRules(name: string): Promise<Rule[]> {
    const row = await this.database.tenant.findUnique({ where: { name }, select: { rules: true } });
    return ruleListSchema.parse(row?.rules ?? []);
  }
}
