import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module';
import { HttpModule } from '../http/http.module';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { ChatController } from './chat/chat.controller';
import { ChatService } from './chat/chat.service';
import { McpController } from './mcp/mcp.controller';
import { McpService } from './mcp/mcp.service';
import { MessagesController } from './messages/messages.controller';
import { MessagesService } from './messages/messages.service';
import { ModelsController } from './models/models.controller';
import { ModelsService } from './models/models.service';
import { ResponsesController } from './responses/responses.controller';
import { ResponsesService } from './responses/responses.service';
import { RunsController } from './runs/runs.controller';
import { EngineModule } from './shared/engine.module';

/** The routes that take a tenant's key. */
@Module({
  imports: [PolicyLinkModule, AuthModule, HttpModule, EngineModule],
  controllers: [
    ChatController,
    McpController,
    MessagesController,
    ModelsController,
    ResponsesController,
    RunsController,
  ],
  providers: [ChatService, McpService, MessagesService, ModelsService, ResponsesService],
})
export class ApisModule {}
