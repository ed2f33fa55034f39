import { Module, type DynamicModule } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AuditModule } from '../audit/audit.module';
import { ConsoleModule } from '../console/console.module';
import { InternalModule } from '../internal/internal.module';
import { AccessGuard } from '../platform/access/access.guard';
import { CoreModule, type Foundation } from '../platform/platform.module';
import { RestoreModule } from '../runs/restore/restore.module';
import { RunsModule } from '../runs/runs.module';
import { OAuthModule } from '../sources/oauth/oauth.module';
import { SourcesModule } from '../sources/sources.module';
import { DocumentModule } from '../tenants/document/document.module';
import { KeysModule } from '../tenants/keys/keys.module';
import { MembersModule } from '../tenants/members/members.module';
import { ProvidersModule } from '../tenants/providers/providers.module';
import { RulesModule } from '../tenants/rules/rules.module';
import { TenantsModule } from '../tenants/tenants.module';

@Module({
  imports: [
    DocumentModule,
    InternalModule,
    RestoreModule,
    RunsModule,
    OAuthModule,
    AuditModule,
    RulesModule,
    SourcesModule,
    ProvidersModule,
    KeysModule,
    TenantsModule,
    MembersModule,
    ConsoleModule,
  ],
  providers: [{ provide: APP_GUARD, useClass: AccessGuard }],
})
export class PolicyModule {
  static on(foundation: Foundation): DynamicModule {
    return { module: PolicyModule, imports: [CoreModule.on(foundation)] };
  }
}
