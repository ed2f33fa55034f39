import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { map, type Observable } from 'rxjs';

/** A route that returns this answers with `body`, and `revision` as its ETag. */
export class Versioned<T> {
  constructor(
    readonly body: T,
    readonly revision: number,
  ) {}
}

export class VersionedInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    return next.handle().pipe(
      map((result) => {
        if (!(result instanceof Versioned)) return result;
        context.switchToHttp().getResponse<FastifyReply>().header('etag', `"${result.revision}"`);
        return result.body as unknown;
      }),
    );
  }
}

/** `revision` is undefined for what does not exist. A weak tag counts, since a compressing proxy weakens them. */
export function requireMatch(ifMatch: string | undefined, revision: number | undefined): void {
  if (ifMatch === undefined) return;
  const tags = ifMatch.split(',').map((tag) => tag.trim().replace(/^(W\/)?"|"$/g, ''));
  if (revision !== undefined && (tags.includes('*') || tags.includes(String(revision)))) return;
  throw new ToolgateError('precondition_failed', 'It has changed since the version in If-Match. Read it again.');
}
