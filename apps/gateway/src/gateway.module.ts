import { Module, type DynamicModule } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { RunEngine } from '@toolgate/runs';
import { ChatController } from './chat/chat.controller';
import { ChatService } from './chat/chat.service';
import { Traffic } from './http/traffic';
import { McpController } from './mcp/mcp.controller';
import { McpService } from './mcp/mcp.service';
import { MessagesController } from './messages/messages.controller';
import { MessagesService } from './messages/messages.service';
import { ModelsController } from './models/models.controller';
import { ModelsService } from './models/models.service';
import { MetricsController } from './observe/metrics.controller';
import type { Services } from './open-services';
import { ResponsesController } from './responses/responses.controller';
import { ResponsesService } from './responses/responses.service';
import { createRunEngine, Runner } from './runs/runner';
import { RunsController } from './runs/runs.controller';
import type { Settings } from './settings';
import { StatusController } from './status/status.controller';
import { SERVICES, SETTINGS } from './tokens';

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
  providers: [ChatService, McpService, MessagesService, ModelsService, ResponsesService, Runner, Traffic],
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
