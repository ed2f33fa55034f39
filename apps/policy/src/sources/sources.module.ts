import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { RunsModule } from '../runs/runs.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { CatalogController } from './catalog/catalog.controller';
import { Catalogs } from './catalog/catalogs';
import { DefinitionReviews } from './catalog/definition-reviews';
import { Listings } from './catalog/listings';
import { SourceLister } from './catalog/source-lister';
import { StdioReports } from './catalog/stdio-reports';
import { OAuthAttempts } from './oauth/oauth-attempts';
import { OAuthCallbackController } from './oauth/oauth-callback.controller';
import { OAuthConsent } from './oauth/oauth-consent';
import { OAuthGrants } from './oauth/oauth-grants';
import { OAuthIssuers } from './oauth/oauth-issuers';
import { OAuthStore } from './oauth/oauth-store';
import { OAuthController } from './oauth/oauth.controller';
import { Sources } from './sources';
import { SourcesController } from './sources.controller';
import { ToolNames } from './tool-names/tool-names';

@Module({
  imports: [AuditModule, ChangesModule, WebhooksModule, RunsModule],
  controllers: [SourcesController, CatalogController, OAuthController, OAuthCallbackController],
  providers: [
    Catalogs,
    Listings,
    OAuthAttempts,
    OAuthConsent,
    OAuthGrants,
    OAuthIssuers,
    OAuthStore,
    DefinitionReviews,
    SourceLister,
    Sources,
    StdioReports,
    ToolNames,
  ],
  exports: [Catalogs, OAuthGrants, Sources, ToolNames],
})
export class SourcesModule {}
