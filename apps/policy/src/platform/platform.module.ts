import { Module, type DynamicModule } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { Egress } from '@toolgate/egress';
import { Metrics, type Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { HealthController } from '../app/health.controller';
import { MetricsController } from '../app/metrics.controller';
import { ConfigChanges } from '../changes/config-changes';
import { ResourceSupport } from '../changes/resources/resource-support';
import { Database } from './database/database';
import { DiskSpace } from './database/disk-space';
import { NoticeBus } from './redis/notice-bus';
import { SecretBox } from './secrets/secret-box';
import type { Settings } from './settings';
import { DATA_DIR, LOGGER, REDIS, SETTINGS } from './tokens';

/** Opened before the features start and closed after they stop. */
export interface Foundation {
  settings: Settings;
  logger: Logger;
  metrics: Metrics;
  database: Database;
  diskSpace: DiskSpace;
  dataDir: string | null;
  secretBox: SecretBox;
  redis: Redis | null;
  egress: Egress;
}

@Module({})
export class CoreModule {
  static on({
    settings,
    logger,
    metrics,
    database,
    diskSpace,
    dataDir,
    secretBox,
    redis,
    egress,
  }: Foundation): DynamicModule {
    return {
      module: CoreModule,
      global: true,
      imports: [ConfigModule.forRoot({ ignoreEnvFile: true, skipProcessEnv: true, load: [() => ({ settings })] })],
      controllers: [HealthController, MetricsController],
      providers: [
        {
          provide: SETTINGS,
          inject: [ConfigService],
          useFactory: (config: ConfigService) => config.getOrThrow<Settings>('settings'),
        },
        { provide: LOGGER, useValue: logger },
        { provide: Metrics, useValue: metrics },
        { provide: REDIS, useValue: redis },
        { provide: Database, useFactory: () => database },
        { provide: DiskSpace, useValue: diskSpace },
        { provide: DATA_DIR, useValue: dataDir },
        { provide: SecretBox, useValue: secretBox },
        { provide: Egress, useValue: egress },
        NoticeBus,
        ConfigChanges,
        ResourceSupport,
      ],
      exports: [
        SETTINGS,
        LOGGER,
        Metrics,
        REDIS,
        Database,
        DiskSpace,
        DATA_DIR,
        SecretBox,
        Egress,
        NoticeBus,
        ConfigChanges,
        ResourceSupport,
      ],
    };
  }
}
