import {
  baseUrlSetting,
  countSetting,
  listSetting,
  parseSettings,
  planeSettings,
  portSetting,
  secondsSetting,
  SettingsError,
  type Environment,
} from '@toolgate/contracts';
import { z } from 'zod';

const secretKeys = listSetting.pipe(
  z.array(z.string().regex(/^[\w+/-]{43}=?$/, 'must be 32 bytes in base64, as from `openssl rand -base64 32`')),
);

const settingsSchema = z.object({
  ...planeSettings,
  TOOLGATE_POLICY_PORT: portSetting(8081),
  TOOLGATE_POLICY_PUBLIC_URL: baseUrlSetting,
  TOOLGATE_GATEWAY_PORT: portSetting(8080),
  TOOLGATE_GATEWAY_URL: baseUrlSetting,
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must be a postgres:// URL')
    .optional(),
  TOOLGATE_DATABASE_CONNECTIONS: countSetting(10),
  TOOLGATE_DATABASE_TIMEOUT_SECONDS: secondsSetting(5),
  TOOLGATE_ADMIN_TOKEN: listSetting,
  TOOLGATE_INTERNAL_TOKEN: listSetting,
  TOOLGATE_SECRET_KEY: secretKeys,
  TOOLGATE_JOURNAL_TTL_SECONDS: secondsSetting(24 * 3600),
  TOOLGATE_APPROVAL_TTL_SECONDS: secondsSetting(24 * 3600),
  TOOLGATE_CONVERSATION_TTL_DAYS: countSetting(90),
  TOOLGATE_USAGE_TTL_DAYS: countSetting(400),
  TOOLGATE_MCP_TOKEN_SECONDS: secondsSetting(600),
  TOOLGATE_MCP_SIGN_IN_SECONDS: secondsSetting(24 * 3600),
  TOOLGATE_ADMIN_MAX_BODY_BYTES: countSetting(4 * 2 ** 20),
  TOOLGATE_MAX_OPENAPI_BYTES: countSetting(32 * 2 ** 20),
  TOOLGATE_INTERNAL_MAX_BODY_BYTES: countSetting(256 * 2 ** 20),
});

export type Settings = z.infer<typeof settingsSchema>;

export function readSettings(env: Environment): Settings {
  const settings = parseSettings(settingsSchema, env);
  if (settings.DATABASE_URL && !settings.REDIS_URL) throw new SettingsError('REDIS_URL: is required with DATABASE_URL');
  if (settings.REDIS_URL && !settings.DATABASE_URL) throw new SettingsError('DATABASE_URL: is required with REDIS_URL');
  if (settings.TOOLGATE_INTERNAL_TOKEN.some((token) => settings.TOOLGATE_ADMIN_TOKEN.includes(token))) {
    throw new SettingsError('TOOLGATE_INTERNAL_TOKEN: must differ from TOOLGATE_ADMIN_TOKEN');
  }
  return settings;
}
