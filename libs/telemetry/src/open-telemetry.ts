import { SettingsError } from '@toolgate/contracts';
import type { Logger } from './logger';
import { Metrics } from './metrics';
import type { Tracing } from './tracing';

export interface Telemetry {
  readonly metrics: Metrics;
  /** Undefined while tracing is off. */
  readonly tracing: Tracing | undefined;
}

interface TracingSettings {
  readonly OTEL_EXPORTER_OTLP_ENDPOINT?: string;
  readonly OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?: string;
  readonly OTEL_EXPORTER_OTLP_PROTOCOL?: string;
  readonly OTEL_SDK_DISABLED?: string;
}

/** The OpenTelemetry SDK is loaded only if there is an endpoint to send to. */
export async function openTelemetry(
  plane: 'gateway' | 'policy',
  settings: TracingSettings,
  logger: Logger,
): Promise<Telemetry> {
  const metrics = new Metrics(plane);
  const url =
    settings.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? settings.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/?$/, '/v1/traces');
  if (url === undefined || settings.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return { metrics, tracing: undefined };
  if (settings.OTEL_EXPORTER_OTLP_PROTOCOL === 'grpc') {
    throw new SettingsError("OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' is not supported; use the collector's HTTP port");
  }
  const { OtlpTracing } = await import('./otlp-tracing');
  return { metrics, tracing: new OtlpTracing(url, `toolgate-${plane}`, logger) };
}
