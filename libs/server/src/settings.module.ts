import { Module, type DynamicModule } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import type { Logger } from '@toolgate/telemetry';

/** Injects the app's own `Settings`. */
export const SETTINGS = Symbol('settings');

/** Injects a pino `Logger`. */
export const LOGGER = Symbol('logger');

/** Provides an app's settings, already parsed, and the logger made from them. It never reads the environment. */
@Module({})
export class SettingsModule {
  static of(settings: object, logger: Logger): DynamicModule {
    return {
      module: SettingsModule,
      imports: [ConfigModule.forRoot({ ignoreEnvFile: true, skipProcessEnv: true, load: [() => ({ settings })] })],
      providers: [
        {
          provide: SETTINGS,
          inject: [ConfigService],
          useFactory: (config: ConfigService) => config.getOrThrow<object>('settings'),
        },
        { provide: LOGGER, useValue: logger },
      ],
      exports: [SETTINGS, LOGGER],
    };
  }
}
