import * as otel from '@opentelemetry/api';
import { parseTraceParent, setGlobalErrorHandler } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Logger } from './logger';
import type { Attributes, Span, SpanEnding, Tracing } from './tracing';

const MAX_ATTRIBUTE_CHARS = 256;
const MAX_NAME_CHARS = 128;
const KINDS = { server: otel.SpanKind.SERVER, client: otel.SpanKind.CLIENT };

/** Spans go out in batches, as OTLP over HTTP. Parents are explicit, so nothing is patched and no context is kept. */
export class OtlpTracing implements Tracing {
  private readonly provider: BasicTracerProvider;
  private readonly tracer: otel.Tracer;
  private readonly warn: (err: unknown) => void;

  constructor(url: string, service: string, logger: Logger) {
    this.warn = (err) => logger.warn({ err }, 'Spans could not be exported');
    setGlobalErrorHandler(this.warn);
    this.provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': service }))
        .merge(detectResources({ detectors: [envDetector] })),
      spanLimits: { attributeValueLengthLimit: MAX_ATTRIBUTE_CHARS },
      spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
    });
    this.tracer = this.provider.getTracer('toolgate');
  }

  start(kind: keyof typeof KINDS, name: string, parent: Span | string | undefined, attributes: Attributes): Span {
    const remote = typeof parent === 'string';
    const ids = parent ? parseTraceParent(remote ? parent : parent.traceparent) : null;
    const context = ids ? otel.trace.setSpanContext(otel.ROOT_CONTEXT, { ...ids, isRemote: remote }) : undefined;
    const options = { kind: KINDS[kind], attributes: present(attributes) };
    const span = this.tracer.startSpan(name.slice(0, MAX_NAME_CHARS), options, context ?? otel.ROOT_CONTEXT);
    const { traceId, spanId, traceFlags } = span.spanContext();
    return { traceparent: `00-${traceId}-${spanId}-0${traceFlags}`, end: (ending) => end(span, ending) };
  }

  close(): Promise<void> {
    return this.provider.shutdown().catch(this.warn);
  }
}

function end(span: otel.Span, { name, attributes, error }: SpanEnding): void {
  if (name !== undefined) span.updateName(name.slice(0, MAX_NAME_CHARS));
  if (error !== undefined) span.setStatus({ code: otel.SpanStatusCode.ERROR });
  span.setAttributes(present({ ...attributes, 'error.type': error })).end();
}

function present(attributes: Attributes): otel.Attributes {
  return Object.fromEntries(
    Object.entries(attributes).flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
  );
}
