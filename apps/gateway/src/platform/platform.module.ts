import { Module, type DynamicModule } from '@nestjs/common';
import { Egress } from '@toolgate/egress';
import { Providers } from '@toolgate/providers';
import { SettingsModule } from '@toolgate/server';
import { Metrics, type Logger, type Telemetry } from '@toolgate/telemetry';
import { RunObserver } from './run-observer';
import type { Settings } from './settings';
import { HOST, SETTINGS, TELEMETRY, type Host } from './tokens';

/** What is read before Nest builds anything, so that a bad setting stops start-up with no connection open. */
export interface Platform {
  readonly settings: Settings;
  readonly logger: Logger;
  readonly telemetry: Telemetry;
  readonly host: Host;
}

/** Settings, telemetry and the way out to the network. This is the only global module. */
@Module({})
export class PlatformModule {
  static of({ settings, logger, telemetry, host }: Platform): DynamicModule {
    return {
      module: PlatformModule,
      global: true,
      imports: [SettingsModule.of(settings, logger)],
      providers: [
        { provide: HOST, useValue: host },
        { provide: TELEMETRY, useValue: telemetry },
        { provide: Metrics, useValue: telemetry.metrics },
        { provide: Egress, useFactory: () => new Egress() },
        { provide: Providers, inject: [SETTINGS, Egress], useFactory: createProviders },
        RunObserver,
      ],
      exports: [SettingsModule, HOST, TELEMETRY, Metrics, Egress, Providers, RunObserver],
    };
  }
}

function createProviders(settings: Settings, egress: Egress): Providers {
  return new Providers({
    egress,
    timeoutMs: settings.TOOLGATE_MODEL_TIMEOUT_SECONDS * 1000,
    maxResponseBytes: settings.TOOLGATE_MAX_MODEL_BYTES,
    retries: settings.TOOLGATE_MODEL_ATTEMPTS - 1,
  });
}
