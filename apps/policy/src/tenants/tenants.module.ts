import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { IssuersModule } from '../issuers/issuers.module';
import { RunsModule } from '../runs/runs.module';
import { SinksModule } from '../sinks/sinks.module';
import { SlackModule } from '../slack/slack.module';
import { SourcesModule } from '../sources/sources.module';
import { SpendingModule } from '../spending/spending.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { ConfigDocuments } from './document/config-documents';
import { DocumentController } from './document/document.controller';
import { IssuersController } from './issuers.controller';
import { Keys } from './keys/keys';
import { KeysController } from './keys/keys.controller';
import { Members } from './members/members';
import { MembersController } from './members/members.controller';
import { ModelsController } from './providers/models.controller';
import { Providers } from './providers/providers';
import { ProvidersController } from './providers/providers.controller';
import { Rules } from './rules/rules';
import { RulesController } from './rules/rules.controller';
import { SignInModule } from './sign-in/sign-in.module';
import { SourceDetachment } from './source-detachment';
import { TenantDeletion } from './tenant-deletion';
import { Tenants } from './tenants';
import { TenantsController } from './tenants.controller';

@Module({
  imports: [
    AuditModule,
    ChangesModule,
    IssuersModule,
    WebhooksModule,
    RunsModule,
    SignInModule,
    SinksModule,
    SlackModule,
    SourcesModule,
    SpendingModule,
  ],
  controllers: [
    TenantsController,
    DocumentController,
    IssuersController,
    KeysController,
    MembersController,
    ModelsController,
    ProvidersController,
    RulesController,
  ],
  providers: [ConfigDocuments, Keys, Members, Providers, Rules, SourceDetachment, TenantDeletion, Tenants],
  exports: [Keys, Providers],
})
export class TenantsModule {}
