import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module';
import { HttpModule } from '../http/http.module';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { ChatController } from '../apis/chat/chat.controller';
import { ChatService } from '../apis/chat/chat.service';
import { ConnectPagesController } from '../apis/connections/connect-pages.controller';
import { ConnectionsController } from '../apis/connections/connections.controller';
import { EmbeddingsController } from '../apis/embeddings/embeddings.controller';
import { EmbeddingsService } from '../apis/embeddings/embeddings.service';
import { ClientWaits } from '../apis/mcp/client-waits';
import { Listeners } from '../apis/mcp/listeners';
import { McpController } from '../apis/mcp/mcp.controller';
import { McpService } from '../apis/mcp/mcp.service';
import { TenantMcpController } from '../apis/mcp/tenant-mcp.controller';
import { MessagesController } from '../apis/messages/messages.controller';
import { MessagesService } from '../apis/messages/messages.service';
import { TokenCountService } from '../apis/messages/token-count.service';
import { ModelsController } from '../apis/models/models.controller';
import { ModelsService } from '../apis/models/models.service';
import { ResponsesController } from '../apis/responses/responses.controller';
import { ResponsesService } from '../apis/responses/responses.service';
import { StoredResponsesService } from '../apis/responses/stored/stored-responses.service';
import { QuestionsController } from '../apis/runs/questions.controller';
import { RunsController } from '../apis/runs/runs.controller';
import { EngineModule } from '../apis/shared/engine.module';
import { Questions } from '../apis/shared/questions';
import { AccessTokens } from '../apis/sign-in/access-tokens';
import { AuthorizationController } from '../apis/sign-in/authorization.controller';
import { CallbackController } from '../apis/sign-in/callback.controller';
import { MetadataController } from '../apis/sign-in/metadata.controller';

/** The routes that apps and their users call. */
@Module({
  imports: [PolicyLinkModule, AuthModule, HttpModule, EngineModule],
  controllers: [
    AuthorizationController,
    CallbackController,
    ChatController,
    ConnectionsController,
    ConnectPagesController,
    EmbeddingsController,
    McpController,
    MessagesController,
    MetadataController,
    ModelsController,
    QuestionsController,
    ResponsesController,
    RunsController,
    TenantMcpController,
  ],
  providers: [
    AccessTokens,
    ChatService,
    ClientWaits,
    EmbeddingsService,
    Listeners,
    McpService,
    MessagesService,
    ModelsService,
    Questions,
    ResponsesService,
    StoredResponsesService,
    TokenCountService,
  ],
})
export class ApisModule {}
