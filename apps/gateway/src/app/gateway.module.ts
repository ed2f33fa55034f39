import { Module, type DynamicModule } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { RunEngine } from '@toolgate/runs';
import { ChatController } from '../apis/chat/chat.controller';
import { ChatService } from '../apis/chat/chat.service';
import { McpController } from '../apis/mcp/mcp.controller';
import { McpService } from '../apis/mcp/mcp.service';
import { MessagesController } from '../apis/messages/messages.controller';
import { MessagesService } from '../apis/messages/messages.service';
import { ModelsController } from '../apis/models/models.controller';
import { ModelsService } from '../apis/models/models.service';
import { ResponsesController } from '../apis/responses/responses.controller';
import { ResponsesService } from '../apis/responses/responses.service';
import { RunsController } from '../apis/runs/runs.controller';
import { createRunEngine, Runner } from '../apis/shared/runner';
import { OpenRequests } from '../http/open-requests';
import type { Settings } from '../platform/settings';
import { SERVICES, SETTINGS } from '../platform/tokens';
import { MetricsController } from './metrics.controller';
import type { Services } from './open-services';
import { StatusController } from './status.controller';

@Module({
  controllers: [
    ChatController,
    McpController,
    MetricsController,
    MessagesController,
    ModelsController,
    ResponsesController,
    RunsController,
    StatusController,
  ],
  providers: [ChatService, McpService, MessagesService, ModelsService, ResponsesService, Runner, OpenRequests],
})
export class GatewayModule {
  static on(settings: Settings, services: Services): DynamicModule {
    return {
      module: GatewayModule,
      imports: [ConfigModule.forRoot({ ignoreEnvFile: true, skipProcessEnv: true, load: [() => ({ settings })] })],
      providers: [
        {
          provide: SETTINGS,
          inject: [ConfigService],
          useFactory: (config: ConfigService) => config.getOrThrow<Settings>('settings'),
        },
        { provide: SERVICES, useValue: services },
        { provide: RunEngine, inject: [SETTINGS, SERVICES], useFactory: createRunEngine },
      ],
    };
  }
}
