import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Environment } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { awaitRedis, connectRedis, createEgress } from '@toolgate/server';
import { createLogger, openTelemetry } from '@toolgate/telemetry';
import { openDatabase } from '../platform/database/open-database';
import { createHttpApp } from '../platform/http/create-http-app';
import { checkSecretKey } from '../platform/secrets/check-secret-key';
import { SecretBox } from '../platform/secrets/secret-box';
import { readSettings, type Settings } from '../platform/settings';
import { PolicyModule } from './policy.module';

export interface PolicyOptions {
  env: Environment;
  /** Where the embedded database lives when DATABASE_URL is unset. The caller holds its lock. */
  dataDir?: string;
  /** Replaces the way out to the network, as for a resolver of one's own. */
  egress?: Egress;
}

export interface OpenPolicy {
  app: NestFastifyApplication;
  settings: Settings;
  /** Finishes open requests, stops the features, and then closes what they stand on. */
  close: () => Promise<void>;
}

/** Opens and migrates the database and builds the app. Nothing listens or works until the app is started. */
export async function openPolicy({ env, dataDir, egress: givenEgress }: PolicyOptions): Promise<OpenPolicy> {
  const settings = readSettings(env);
  const logger = createLogger('policy', settings.TOOLGATE_LOG_LEVEL);
  const egress = givenEgress ?? createEgress(settings, logger);
  const telemetry = await openTelemetry('policy', settings, logger);
  const closers: (() => unknown)[] = [() => telemetry.tracing?.close(), () => egress.close()];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= closeInReverse(closers));
  try {
    const { database, diskSpace, close: closeDatabase } = await openDatabase(settings, dataDir, logger);
    closers.push(closeDatabase);
    const secretBox = new SecretBox(settings.TOOLGATE_SECRET_KEY);
    await checkSecretKey(database, secretBox);
    const redis = settings.REDIS_URL ? await connectRedis(settings.REDIS_URL, logger) : null;
    closers.push(() => redis?.disconnect());
    // Start-up goes on if the first try fails. The client keeps reconnecting, and `/readyz` fails meanwhile.
    if (redis) await awaitRedis(redis);
    const platform = {
      settings,
      logger,
      metrics: telemetry.metrics,
      database,
      diskSpace,
      dataDir: settings.DATABASE_URL ? null : (dataDir ?? null),
      secretBox,
      redis,
      egress,
    };
    const app = await createHttpApp(PolicyModule.on(platform), settings, logger, telemetry);
    closers.push(() => app.close());
    return { app, settings, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function closeInReverse([first, ...later]: (() => unknown)[]): Promise<void> {
  try {
    if (later.length > 0) await closeInReverse(later);
  } finally {
    await first?.();
  }
}
