import { Body, Controller, Get, Param, Put } from '@nestjs/common';
import { ruleSetSchema, type RuleSet } from '@toolgate/contracts';
import { Allow } from '../access/access';
import { CurrentAuthor, type RequestAuthor } from '../changes/current-author';
import { Returns } from '../http/returns';
import type { Versioned } from '../http/versioned';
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

  @Put()
  @Allow('operator')
  @Returns(ruleSetSchema, 'Replace the rules')
  put(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: ruleSetSchema }) input: RuleSet,
  ): Promise<Versioned<RuleSet>> {
    return this.rules.put(author, input);
  }
}
