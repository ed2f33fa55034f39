import { z } from 'zod';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Stops start-up. The message names each variable at fault and never its value. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}

/** Parses environment variables. One that is blank counts as unset. */
export function parseSettings<T>(schema: z.ZodType<T>, env: Environment): T {
  const given = Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const result = schema.safeParse(Object.fromEntries(given), {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (result.success) return result.data;
  throw new SettingsError(result.error.issues.map((issue) => `${String(issue.path[0])}: ${issue.message}`).join('\n'));
}

/** The longest delay that a Node timer takes. */
const MAX_SECONDS = 2_147_483;

export const countSetting = (fallback: number): z.ZodType<number> =>
  z.coerce.number('must be a whole number').int('must be a whole number').positive('must be above 0').default(fallback);

export const secondsSetting = (fallback: number): z.ZodType<number> =>
  z.coerce.number('must be a number of seconds').positive('must be above 0').max(MAX_SECONDS).default(fallback);

/** Kubernetes gives each pod such a variable for every Service: TOOLGATE_GATEWAY_PORT for `toolgate-gateway`. */
const SERVICE_LINK = /^(tcp|udp|sctp):\/\//;

export const portSetting = (fallback: number): z.ZodType<number> =>
  z.preprocess(
    (text) => (SERVICE_LINK.test(String(text)) ? undefined : text),
    z.coerce.number('must be a port number').int().min(0).max(65_535).default(fallback),
  );

/** A comma-separated list, newest first. */
export const listSetting = z
  .string()
  .transform((text) => text.split(',').flatMap((item) => item.trim() || []))
  .pipe(z.array(z.string()).min(1, 'must hold at least one value'));

export const urlSetting = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' });

/** A URL that paths are added to. */
export const baseUrlSetting = urlSetting.regex(/^[^?#@]*$/, 'must have no user-info, query or fragment').optional();

/** The URLs are checked where it is known which of them apply. */
const proxySettings = {
  TOOLGATE_PROXY_URL: z.string().optional(),
  TOOLGATE_PROXY_DNS: z.enum(['auto', 'local', 'proxy']).default('auto'),
  HTTPS_PROXY: z.string().optional(),
  HTTP_PROXY: z.string().optional(),
  NO_PROXY: z.string().optional(),
  https_proxy: z.string().optional(),
  http_proxy: z.string().optional(),
  no_proxy: z.string().optional(),
};
export type ProxySettings = z.infer<z.ZodObject<typeof proxySettings>>;

/** Settings that both planes read. */
export const planeSettings = {
  ...proxySettings,
  TOOLGATE_HOST: z.string().default('127.0.0.1'),
  TOOLGATE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  TOOLGATE_GATEWAY_PUBLIC_URL: baseUrlSetting,
  REDIS_URL: z
    .string()
    .refine(
      (url) => /^rediss?\+sentinel:\/\//.test(url) || (/^rediss?:\/\//.test(url) && URL.canParse(url)),
      'must be a redis://, rediss:// or redis+sentinel:// URL',
    )
    .optional(),
  TOOLGATE_INTERNAL_TOKEN: listSetting.optional(),
  TOOLGATE_METRICS_TOKEN: listSetting.optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: urlSetting.optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: urlSetting.optional(),
  OTEL_EXPORTER_OTLP_PROTOCOL: z.string().optional(),
  OTEL_SDK_DISABLED: z.string().optional(),
  TOOLGATE_DISCOVERY_TIMEOUT_SECONDS: secondsSetting(10),
  TOOLGATE_MAX_TOOLS_PER_SOURCE: countSetting(2000),
  TOOLGATE_MAX_RESULT_BYTES: countSetting(16 * 2 ** 20),
};
