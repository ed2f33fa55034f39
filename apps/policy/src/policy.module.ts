import { Module, type DynamicModule } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AccessGuard } from './access/access.guard';
import { AuditModule } from './audit/audit.module';
import { ConsoleModule } from './console/console.module';
import { CoreModule, type Foundation } from './core/core.module';
import { RestoreModule } from './restore/restore.module';
import { RunsModule } from './runs/runs.module';
import { OAuthModule } from './oauth/oauth.module';
import { RulesModule } from './rules/rules.module';
import { SourcesModule } from './sources/sources.module';
import { ProvidersModule } from './providers/providers.module';
import { KeysModule } from './keys/keys.module';
import { TenantsModule } from './tenants/tenants.module';
import { MembersModule } from './members/members.module';
import { DocumentModule } from './document/document.module';
import { InternalModule } from './internal/internal.module';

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
