import { Module, type DynamicModule } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { ConsoleModule } from '../console/console.module';
import { ErasureModule } from '../erasure/erasure.module';
import { InternalModule } from '../internal/internal.module';
import { McpSignInsModule } from '../mcp-sign-ins/mcp-sign-ins.module';
import { AccessGuard } from '../platform/access/access.guard';
import { PlatformModule, type Platform } from '../platform/platform.module';
import { RunsModule } from '../runs/runs.module';
import { SinksModule } from '../sinks/sinks.module';
import { SlackModule } from '../slack/slack.module';
import { SourcesModule } from '../sources/sources.module';
import { SpendingModule } from '../spending/spending.module';
import { SignInModule } from '../tenants/sign-in/sign-in.module';
import { TenantsModule } from '../tenants/tenants.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { HealthController } from './health.controller';
import { MetricsController } from './metrics.controller';

@Module({
  imports: [
    AuditModule,
    ChangesModule,
    WebhooksModule,
    RunsModule,
    SinksModule,
    SlackModule,
    SourcesModule,
    SpendingModule,
    TenantsModule,
    ErasureModule,
    SignInModule,
    McpSignInsModule,
    InternalModule,
    ConsoleModule,
  ],
  controllers: [HealthController, MetricsController],
  providers: [AccessGuard, { provide: APP_GUARD, useExisting: AccessGuard }],
})
export class PolicyModule {
  static on(platform: Platform): DynamicModule {
    return { module: PolicyModule, imports: [PlatformModule.on(platform)] };
  }
}
