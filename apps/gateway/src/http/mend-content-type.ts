import type { FastifyReply, FastifyRequest } from 'fastify';

/** Fastify refuses a `Content-Type` that is blank, or that a client has set twice and so sends as a list. */
export function mendContentType({ headers }: FastifyRequest, _reply: FastifyReply, done: () => void): void {
  const type = headers['content-type'];
  if (type === '') delete headers['content-type'];
  else if (type?.includes(',') && !type.includes('"')) headers['content-type'] = type.split(',', 1)[0];
  done();
}
