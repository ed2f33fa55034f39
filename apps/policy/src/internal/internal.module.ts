import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { IssuersModule } from '../issuers/issuers.module';
import { McpSignInsModule } from '../mcp-sign-ins/mcp-sign-ins.module';
import { RunsModule } from '../runs/runs.module';
import { SourcesModule } from '../sources/sources.module';
import { SpendingModule } from '../spending/spending.module';
import { TenantsModule } from '../tenants/tenants.module';
import { UserSignInModule } from '../user-sign-in/user-sign-in.module';
import { Feed } from './feed';
import { InternalController } from './internal.controller';
import { LocalPlane } from './local-plane';
import { LocalStorage } from './local-storage';
import { Subscriptions } from './subscriptions';

@Module({
  imports: [
    AuditModule,
    IssuersModule,
    McpSignInsModule,
    RunsModule,
    SourcesModule,
    SpendingModule,
    TenantsModule,
    UserSignInModule,
  ],
  controllers: [InternalController],
  providers: [Feed, LocalPlane, LocalStorage, Subscriptions],
})
export class InternalModule {}
