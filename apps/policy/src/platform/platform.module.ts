import { Global, Module, type DynamicModule } from '@nestjs/common';
import { Egress } from '@toolgate/egress';
import { SettingsModule } from '@toolgate/server';
import { Metrics, type Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { BrowserCookies } from './access/browser-cookies';
import { Memberships } from './access/memberships';
import { ConsoleAddress } from './console-address';
import { Database } from './database/database';
import { DiskSpace } from './database/disk-space';
import { GatewayAddress } from './gateway-address';
import { IdentityProviders } from './identity/identity-providers';
import { NoticeBus } from './notice-bus';
import { KeyedHash } from './secrets/keyed-hash';
import { SecretBox } from './secrets/secret-box';
import { SigningKeys } from './secrets/signing-keys';
import type { Settings } from './settings';
import { DATA_DIR, REDIS } from './tokens';

/** What is opened before the features start, and closed after they stop. */
export interface Platform {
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

/** The only global module. Every other module lists the modules that it uses. */
@Global()
@Module({})
export class PlatformModule {
  static on(platform: Platform): DynamicModule {
    const providers = [
      { provide: Metrics, useValue: platform.metrics },
      { provide: REDIS, useValue: platform.redis },
      { provide: Database, useFactory: () => platform.database },
      { provide: DiskSpace, useValue: platform.diskSpace },
      { provide: DATA_DIR, useValue: platform.dataDir },
      { provide: SecretBox, useValue: platform.secretBox },
      { provide: Egress, useValue: platform.egress },
      BrowserCookies,
      ConsoleAddress,
      GatewayAddress,
      IdentityProviders,
      KeyedHash,
      Memberships,
      NoticeBus,
      SigningKeys,
    ];
    return {
      module: PlatformModule,
      imports: [SettingsModule.of(platform.settings, platform.logger)],
      providers,
      exports: [SettingsModule, ...providers],
    };
  }
}
