import { invalidField } from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** zod would drop a field named `__proto__` in silence. */
function refuseProto(name: string, value: unknown): unknown {
  if (name === '__proto__') throw new SyntaxError();
  return value;
}

/** The parser's own message is not shown, since it quotes the body and so perhaps a secret. */
export function readJsonBody(
  request: FastifyRequest,
  bytes: Buffer,
  done: (error: Error | null, body?: unknown) => void,
): void {
  let body: unknown;
  try {
    const reviver = request.routeOptions.url?.startsWith('/internal/') ? undefined : refuseProto;
    if (bytes.length > 0) body = JSON.parse(utf8.decode(bytes), reviver);
  } catch {
    return done(invalidField('body', "must be JSON in UTF-8, with no field named '__proto__'"));
  }
  done(null, body);
}
