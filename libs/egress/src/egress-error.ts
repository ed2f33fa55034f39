export type EgressErrorKind =
  'denied' | 'registered' | 'dns' | 'connect' | 'tls' | 'timeout' | 'aborted' | 'too_large' | 'redirect' | 'reset';

/** The message is safe to show: it may name a host, but never a path, query, user-info or header value. */
export class EgressError extends Error {
  override readonly name = 'EgressError';

  /** @param sent False only when no byte of the request was written. */
  constructor(
    readonly kind: EgressErrorKind,
    message: string,
    readonly sent = false,
  ) {
    super(message);
  }
}

/** A system or undici error's code, such as `ECONNREFUSED`. Its message may quote the peer, so is never shown. */
export function codeOf(error: unknown): string {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : 'no error code';
}
