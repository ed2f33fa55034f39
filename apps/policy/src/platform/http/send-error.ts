import type { ErrorBody } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { publicError } from './public-error';

export function sendError(error: unknown, reply: FastifyReply, logger: Logger): void {
  const err = publicError(error);
  const { status, code, message, param, retryAfterSeconds } = err;
  if (status >= 500) logger.error({ err, request_id: reply.request.id }, 'request failed');
  if (reply.raw.headersSent) return void reply.raw.destroy();
  if (retryAfterSeconds !== undefined) reply.header('retry-after', retryAfterSeconds);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  reply
    .status(status)
    .type('application/json')
    .send({ error: { code, message, param } } satisfies ErrorBody);
}
