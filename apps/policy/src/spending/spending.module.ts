import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { Budgets } from './budgets/budgets';
import { BudgetsController } from './budgets/budgets.controller';
import { Prices } from './prices/prices';
import { PricesController } from './prices/prices.controller';
import { SpendingReports } from './spending-reports';
import { SpendingSweeper } from './spending-sweeper';
import { UsageReader } from './usage/usage-reader';
import { UsageController } from './usage/usage.controller';

/** Usage and budgets share transactions, so they are one module. */
@Module({
  imports: [AuditModule, ChangesModule, WebhooksModule],
  controllers: [BudgetsController, PricesController, UsageController],
  providers: [Budgets, Prices, SpendingReports, SpendingSweeper, UsageReader],
  exports: [Budgets, Prices, SpendingReports, SpendingSweeper],
})
export class SpendingModule {}
