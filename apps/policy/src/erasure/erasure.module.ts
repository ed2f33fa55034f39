import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { RunsModule } from '../runs/runs.module';
import { SourcesModule } from '../sources/sources.module';
import { SpendingModule } from '../spending/spending.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { Erasures } from './erasures';
import { ErasuresController } from './erasures.controller';

@Module({
  imports: [AuditModule, ChangesModule, RunsModule, SourcesModule, SpendingModule, WebhooksModule],
  controllers: [ErasuresController],
  providers: [Erasures],
})
export class ErasureModule {}
