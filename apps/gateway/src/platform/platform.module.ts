import { Module, type DynamicModule } from '@nestjs/common';
import { Egress } from '@toolgate/egress';
import { createEgress, SettingsModule } from '@toolgate/server';
import { Metrics, type Logger, type Telemetry } from '@toolgate/telemetry';
import { RunObserver } from './run-observer';
import type { Settings } from './settings';
import { HOST, TELEMETRY, type Host } from './tokens';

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
        { provide: Egress, useValue: createEgress(settings, logger) },
        RunObserver,
      ],
      exports: [SettingsModule, HOST, TELEMETRY, Metrics, Egress, RunObserver],
    };
  }
}
