import { Controller, Get, Param } from '@nestjs/common';
import { budgetSchema, budgetSpendingSchema, type BudgetSpending } from '@toolgate/contracts';
import { resourceRoutes } from '../../changes/resources/resource-routes';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { budgetKind, Budgets } from './budgets';

@Controller('admin/v1/tenants/:tenant/budgets')
export class BudgetsController extends resourceRoutes(budgetKind, budgetSchema, { reviewed: true }) {
  constructor(private readonly budgets: Budgets) {
    super(budgets, (tenant, name) => ({
      review: async ({ draft }) => ({ warnings: await budgets.warnings(tenant, { [name]: draft }), forced: [] }),
    }));
  }

  @Get(':name/spending')
  @Allow('operator', 'auditor')
  @Returns(budgetSpendingSchema, 'Read what is spent of a budget in its present period')
  spending(@Param('tenant') tenant: string, @Param('name') name: string): Promise<BudgetSpending> {
    return this.budgets.spending(tenant, name);
  }
}
