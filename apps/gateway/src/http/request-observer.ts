import { Inject, Injectable } from '@nestjs/common';
import { requestSpanEnding, startRequestSpan, type Logger, type Telemetry } from '@toolgate/telemetry';
import { LOGGER, TELEMETRY } from '../platform/tokens';
import type { HttpExchange } from './http-exchange';

/** Counts, traces and logs HTTP requests. Routes that take no key are not traced. */
@Injectable()
export class RequestObserver {
  constructor(
    @Inject(TELEMETRY) private readonly telemetry: Telemetry,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  started(exchange: HttpExchange): void {
    const { tracing } = this.telemetry;
    const { request } = exchange.reply;
    if (tracing && !request.routeOptions.config.open) exchange.span = startRequestSpan(tracing, request);
  }

  ended({ id, runId, reply, policyIfAny, failure, startedAt, span }: HttpExchange): void {
    const { routeOptions, method } = reply.request;
    const status = failure?.status ?? (reply.raw.writableEnded ? reply.raw.statusCode : 499);
    const elapsedMs = performance.now() - startedAt;
    this.telemetry.metrics.request(method, routeOptions.url, status, elapsedMs / 1000);
    span?.end(
      requestSpanEnding(status, {
        'toolgate.request_id': id,
        'toolgate.run_id': runId,
        'toolgate.tenant': policyIfAny?.snapshot.tenant,
        'toolgate.error_code': failure?.code,
      }),
    );
    const level = status >= 500 ? 'error' : routeOptions.config.open ? 'debug' : 'info';
    this.logger[level](
      {
        request_id: id,
        run_id: runId,
        trace_id: span?.traceparent.split('-')[1],
        tenant: policyIfAny?.snapshot.tenant,
        key: policyIfAny?.key.name,
        method,
        route: routeOptions.url,
        status,
        code: failure?.code,
        err: status >= 500 ? failure : undefined,
        duration_ms: Math.round(elapsedMs),
      },
      'Request ended',
    );
  }
}
