import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { RunsModule } from '../runs/runs.module';
import { UserSignInModule } from '../user-sign-in/user-sign-in.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { CatalogController } from './catalog/catalog.controller';
import { Catalogs } from './catalog/catalogs';
import { DefinitionReviews } from './catalog/definition-reviews';
import { ItemListings } from './catalog/item-listings';
import { ListingTokens } from './catalog/listing-tokens';
import { Listings } from './catalog/listings';
import { SourceLister } from './catalog/source-lister';
import { StdioReports } from './catalog/stdio-reports';
import { ToolChangesController } from './catalog/tool-changes.controller';
import { OAuthAttempts } from './oauth/oauth-attempts';
import { OAuthCallbackController } from './oauth/oauth-callback.controller';
import { OAuthConsent } from './oauth/oauth-consent';
import { OAuthGrants } from './oauth/oauth-grants';
import { OAuthIssuers } from './oauth/oauth-issuers';
import { OAuthStore } from './oauth/oauth-store';
import { OAuthController } from './oauth/oauth.controller';
import { ConnectAttempts } from './oauth/users/connect-attempts';
import { ConnectFlow } from './oauth/users/connect-flow';
import { ConnectLinks } from './oauth/users/connect-links';
import { ConnectionStore } from './oauth/users/connection-store';
import { ConnectionsPort } from './oauth/users/connections-port';
import { ConnectionsController } from './oauth/users/connections.controller';
import { KnownTerms } from './oauth/users/known-terms';
import { TokenExchanges } from './oauth/users/token-exchanges';
import { UserConnections } from './oauth/users/user-connections';
import { UserTokens } from './oauth/users/user-tokens';
import { ApiDocuments } from './openapi/api-documents';
import { OpenApiController } from './openapi/openapi.controller';
import { StoredDocuments } from './openapi/stored-documents';
import { ToolSearch } from './search/tool-search';
import { ToolSearchController } from './search/tool-search.controller';
import { Sources } from './sources';
import { SourcesController } from './sources.controller';
import { ToolNames } from './tool-names/tool-names';

@Module({
  imports: [AuditModule, ChangesModule, WebhooksModule, RunsModule, UserSignInModule],
  controllers: [
    SourcesController,
    CatalogController,
    ToolChangesController,
    ToolSearchController,
    OAuthController,
    OAuthCallbackController,
    ConnectionsController,
    OpenApiController,
  ],
  providers: [
    ApiDocuments,
    Catalogs,
    ConnectAttempts,
    ConnectFlow,
    ConnectLinks,
    ConnectionStore,
    ConnectionsPort,
    ItemListings,
    KnownTerms,
    ListingTokens,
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
    StoredDocuments,
    TokenExchanges,
    ToolNames,
    ToolSearch,
    UserConnections,
    UserTokens,
  ],
  exports: [Catalogs, ConnectionsPort, OAuthGrants, Sources, TokenExchanges, ToolNames, UserConnections, UserTokens],
})
export class SourcesModule {}
