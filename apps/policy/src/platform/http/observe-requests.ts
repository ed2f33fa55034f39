import { requestSpanEnding, startRequestSpan, type Telemetry } from '@toolgate/telemetry';
import type { FastifyInstance } from 'fastify';
import type { MemberRequest } from '../access/access';

/** Every request is counted. Only the admin API is traced: gateways poll the rest twice a second. */
export function observeRequests(fastify: FastifyInstance, { metrics, tracing }: Telemetry): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    const { id, method, routeOptions, params } = request as MemberRequest;
    const started = performance.now();
    const span = tracing && routeOptions.url?.startsWith('/admin/') ? startRequestSpan(tracing, request) : undefined;
    reply.raw.on('close', () => {
      const status = reply.raw.writableEnded ? reply.statusCode : 499;
      metrics.request(method, routeOptions.url, status, (performance.now() - started) / 1000);
      span?.end(requestSpanEnding(status, { 'toolgate.request_id': id, 'toolgate.tenant': params.tenant }));
    });
    done();
  });
}
