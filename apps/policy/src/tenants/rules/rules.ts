import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { ruleListSchema, type Rule, type RuleSet, type RuleWarnings } from '@toolgate/contracts';
import { Meters } from '../../audit/limits/meters';
import { requireValidRules } from '@toolgate/decision';
import { ConfigChanges, type Change } from '../../changes/config-changes';
import type { RequestAuthor } from '../../changes/current-author';
import { recordForce, withWarnings, type Review } from '../../changes/review';
import { Database, type Transaction } from '../../platform/database/database';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import { ToolNames } from '../../sources/tool-names/tool-names';
import { approverWarnings } from './approver-warnings';

@Injectable()
export class Rules {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly toolNames: ToolNames,
    private readonly meters: Meters,
  ) {}

  async get(tenant: string, tx: Transaction = this.database): Promise<Versioned<RuleSet>> {
    const row = await tx.tenant.findUniqueOrThrow({ where: { name: tenant } });
    return new Versioned({ rules: ruleListSchema.parse(row.rules) }, row.rules_revision);
  }

  async warnings(tenant: string): Promise<RuleWarnings> {
    const { warnings } = await this.toolNames.reviewStoredRules(tenant);
    const { rules } = (await this.get(tenant)).body;
    return { warnings: [...warnings, ...(await approverWarnings(this.database, tenant, rules))] };
  }

  async put(author: RequestAuthor, rules: Rule[], force: boolean): Promise<Versioned<RuleSet>> {
    requireValidRules(rules);
    const review = await this.prepare(
      author.tenant,
      rules,
      await this.toolNames.reviewRules(author.tenant, rules, force),
    );
    review.warnings.push(...(await approverWarnings(this.database, author.tenant, rules)));
    return this.changes.apply(author, async (change) => {
      const { body, revision } = await this.write(change, rules, author.ifMatch);
      recordForce(change, 'rules', 'rules', review);
      return new Versioned(withWarnings(body, review), revision);
    });
  }

  /** Counts the past calls for new limits, which must not be done inside a change. Adds its warnings to `review`. */
  async prepare(tenant: string, rules: readonly Rule[], review: Review): Promise<Review> {
    return { ...review, warnings: [...review.warnings, ...(await this.meters.prepare(tenant, rules))] };
  }

  /** The rules have passed `requireValidRules`. */
  async write(change: Change, rules: Rule[], ifMatch?: string): Promise<Versioned<RuleSet>> {
    const { tx, tenant, revision } = change;
    const previous = await this.get(tenant, tx);
    requireMatch(ifMatch, previous.revision);
    if (isDeepStrictEqual(rules, previous.body.rules)) return previous;
    await tx.tenant.update({ where: { name: tenant }, data: { rules, rules_revision: revision } });
    await this.meters.start(tx, tenant, rules, revision);
    change.record({ action: 'update', kind: 'rules', name: 'rules', before: previous.body, after: { rules } });
    return new Versioned({ rules }, revision);
  }
}
