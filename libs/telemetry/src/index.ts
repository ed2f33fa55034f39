export { createLogger, type Logger } from './logger';
export { Metrics, type Recorder } from './metrics';
export { openTelemetry, type Telemetry } from './open-telemetry';
export { requestSpanEnding, startRequestSpan, type HttpRequest } from './request-span';
export { requireMetricsToken } from './require-metrics-token';
export type { Attributes, Span, SpanEnding, Tracing } from './tracing';
