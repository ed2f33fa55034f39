import { countSetting, listSetting, planeSettings, portSetting, secondsSetting, urlSetting } from '@toolgate/contracts';
import { z } from 'zod';

const MIB = 2 ** 20;

const hostName = z
  .string()
  .regex(/^(\*|[\w.-]+|\[[\da-f:.]+\])$/i, "must be '*', or host names with no scheme or port");

const origin = z
  .string()
  .regex(/^[a-z][\w+.-]*:\/\/[^/?#@*\s]+\/?$/i, 'must be origins, such as https://app.example.com')
  .transform((text) => text.toLowerCase().replace(/(?<=^https:.*):443\/?$|(?<=^http:.*):80\/?$|\/$/, ''));

const fields = z.object({
  ...planeSettings,
  TOOLGATE_GATEWAY_PORT: portSetting(8080),
  TOOLGATE_POLICY_URL: listSetting.pipe(z.array(urlSetting)).optional(),
  TOOLGATE_ADMIN_TOKEN: listSetting.optional(),
  TOOLGATE_COMMANDS_FILE: z.string().optional(),
  TOOLGATE_MCP_ALLOWED_HOSTS: listSetting.pipe(z.array(hostName)).optional(),
  TOOLGATE_MCP_ALLOWED_ORIGINS: listSetting.pipe(z.array(origin)).optional(),
  TOOLGATE_POLICY_MAX_AGE_SECONDS: secondsSetting(60),
  TOOLGATE_MAX_BODY_BYTES: countSetting(32 * MIB),
  TOOLGATE_MAX_OPEN_BODY_BYTES: countSetting(384 * MIB),
  TOOLGATE_MAX_OPEN_REQUESTS: countSetting(5000),
  TOOLGATE_MAX_SOURCES: countSetting(32),
  TOOLGATE_MAX_ROUNDS: countSetting(16),
  TOOLGATE_MAX_CALLS_PER_ROUND: countSetting(64),
  TOOLGATE_MAX_ARGUMENT_BYTES: countSetting(MIB),
  TOOLGATE_MAX_RESULT_CHARS: countSetting(100_000),
  TOOLGATE_MAX_REQUEST_RESULT_CHARS: countSetting(1_000_000),
  TOOLGATE_MAX_REQUEST_FILE_BYTES: countSetting(32 * MIB),
  TOOLGATE_CALL_TIMEOUT_SECONDS: secondsSetting(60),
  TOOLGATE_MAX_CALL_SECONDS: secondsSetting(600),
  TOOLGATE_MAX_PROCESSES: countSetting(80),
  TOOLGATE_MODEL_TIMEOUT_SECONDS: secondsSetting(600),
  TOOLGATE_MAX_MODEL_BYTES: countSetting(64 * MIB),
  TOOLGATE_MODEL_ATTEMPTS: countSetting(3),
  TOOLGATE_BUDGET_WAIT_SECONDS: secondsSetting(60),
  TOOLGATE_MAX_AUDIT_BACKLOG_BYTES: countSetting(64 * MIB),
  TOOLGATE_LEASE_SECONDS: secondsSetting(15),
  TOOLGATE_QUESTION_SECONDS: secondsSetting(900),
  TOOLGATE_MAX_WAIT_SECONDS: secondsSetting(3600),
  TOOLGATE_KEEP_ALIVE_SECONDS: secondsSetting(0.5),
  TOOLGATE_CLIENT_TIMEOUT_SECONDS: secondsSetting(60),
  TOOLGATE_DRAIN_SECONDS: secondsSetting(30),
});

export const settingsSchema = fields.refine(
  (settings) => settings.TOOLGATE_MAX_OPEN_BODY_BYTES >= 2 * settings.TOOLGATE_MAX_BODY_BYTES,
  {
    path: ['TOOLGATE_MAX_OPEN_BODY_BYTES'],
    error: 'must be at least twice TOOLGATE_MAX_BODY_BYTES, since a tenant may hold half of it',
  },
);

export type Settings = z.infer<typeof settingsSchema>;
