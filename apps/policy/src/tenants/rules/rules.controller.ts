import { Body, Controller, Get, Param, Put, Query } from '@nestjs/common';
import {
  forceQuerySchema,
  ruleSetSchema,
  ruleWarningsSchema,
  savedRuleSetSchema,
  type ForceQuery,
  type RuleSet,
  type RuleWarnings,
} from '@toolgate/contracts';
import { CurrentAuthor, type RequestAuthor } from '../../changes/current-author';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import type { Versioned } from '../../platform/http/versioned';
import { Rules } from './rules';

@Controller('admin/v1/tenants/:tenant/rules')
export class RulesController {
  constructor(private readonly rules: Rules) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(ruleSetSchema, 'Read the rules')
  get(@Param('tenant') tenant: string): Promise<Versioned<RuleSet>> {
    return this.rules.get(tenant);
  }

  @Get('warnings')
  @Allow('operator', 'auditor')
  @Returns(ruleWarningsSchema, 'Say which names in the stored rules match nothing')
  warnings(@Param('tenant') tenant: string): Promise<RuleWarnings> {
    return this.rules.warnings(tenant);
  }

  @Put()
  @Allow('operator')
  @Returns(savedRuleSetSchema, 'Replace the rules')
  put(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: savedRuleSetSchema }) { rules }: RuleSet,
    @Query({ schema: forceQuerySchema }) { force }: ForceQuery,
  ): Promise<Versioned<RuleSet>> {
    return this.rules.put(author, rules, force);
  }
}
