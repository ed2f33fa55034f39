import type { IncomingHttpHeaders } from 'node:http';
import type { Attributes, Span, SpanEnding, Tracing } from './tracing';

export interface HttpRequest {
  readonly method: string;
  readonly headers: IncomingHttpHeaders;
  readonly routeOptions: { readonly url?: string };
}

/** It holds the route's pattern and not the URL, whose query may carry a secret. */
export function startRequestSpan(tracing: Tracing, { method, headers, routeOptions: { url } }: HttpRequest): Span {
  const attributes = { 'http.request.method': method, 'http.route': url };
  return tracing.start('server', url ? `${method} ${url}` : method, headers.traceparent?.toString(), attributes);
}

/** A refusal is the caller's failure, not the span's. */
export function requestSpanEnding(status: number, attributes: Attributes): SpanEnding {
  return {
    attributes: { ...attributes, 'http.response.status_code': status },
    error: status >= 500 ? String(status) : undefined,
  };
}
