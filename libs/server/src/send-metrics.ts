import { requireMetricsToken, type Metrics } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';

type Tokens = Parameters<typeof requireMetricsToken>[1];

/** Answers `GET /metrics`. Rejects with a 401 unless the request has the metrics, admin or internal token. */
export async function sendMetrics(reply: FastifyReply, metrics: Metrics, tokens: Tokens): Promise<void> {
  requireMetricsToken(reply.request.headers.authorization, tokens);
  await reply.type(metrics.contentType).send(await metrics.text());
}
