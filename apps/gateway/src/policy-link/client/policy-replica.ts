import { isErrorCode, ToolgateError } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import { Pool } from 'undici';

export const PROBE_DEADLINE_MS = 2000;

/** The replica did not answer. `sent` is whether it may have run the operation. */
export class ReplicaFailure extends Error {
  override readonly name = 'ReplicaFailure';

  constructor(
    readonly sent: boolean,
    cause: unknown,
  ) {
    super('The policy app did not answer', { cause });
  }
}

interface Answer {
  result?: unknown;
  error?: { code?: unknown; message?: unknown } | null;
}

/** One process of the policy app. After a failure it counts as down until it answers again. */
export class PolicyReplica {
  up = true;
  private readonly pool: Pool;
  private readonly basePath: string;
  private readonly headers: Record<string, string>;
  private readonly logger: Logger;
  private probing: Promise<unknown> | undefined;

  constructor(url: string, token: string, logger: Logger) {
    const { origin, pathname } = new URL(url);
    this.pool = new Pool(origin, { connectTimeout: PROBE_DEADLINE_MS });
    this.basePath = `${pathname.replace(/\/+$/, '')}/internal/v1/`;
    this.headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    this.logger = logger.child({ replica: origin });
  }

  /** Rejects with the operation's own `ToolgateError`, or else with a `ReplicaFailure`. */
  async call(operation: string, body: string, deadlineMs: number): Promise<unknown> {
    let status: number;
    let answer: Answer;
    try {
      const response = await this.pool.request({
        method: 'POST',
        path: this.basePath + operation,
        headers: this.headers,
        body,
        headersTimeout: deadlineMs,
        bodyTimeout: deadlineMs,
      });
      status = response.statusCode;
      answer = { ...((await response.body.json()) as Answer) };
    } catch (error) {
      throw this.failed(!isConnectError(error), error);
    }

    if (status < 300 && 'result' in answer) {
      if (!this.up) this.logger.info('The policy app answers again');
      this.up = true;
      return answer.result;
    }
    if (status === 401) {
      throw this.failed(false, new ToolgateError('forbidden', 'The policy app refuses TOOLGATE_INTERNAL_TOKEN.'));
    }
    const { code, message } = answer.error ?? {};
    // A fault in one tenant's data says nothing about the replica.
    if (code === 'internal_error') throw new ReplicaFailure(true, new ToolgateError(code, String(message)));
    if (isErrorCode(code) && status !== 503) throw new ToolgateError(code, String(message));
    throw this.failed(true, new ToolgateError('policy_unavailable', `The policy app answered ${status}.`));
  }

  /** Resolves if the replica can read its database. Callers share one probe. */
  probe(): Promise<unknown> {
    return (this.probing ??= this.call('feed/changes', '{"since":null}', PROBE_DEADLINE_MS).finally(
      () => (this.probing = undefined),
    ));
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }

  private failed(sent: boolean, cause: unknown): ReplicaFailure {
    if (this.up && !this.pool.destroyed) this.logger.warn({ err: cause }, 'The policy app does not answer');
    this.up = false;
    return new ReplicaFailure(sent, cause);
  }
}

function isConnectError(error: unknown): boolean {
  const { code, syscall } = error as NodeJS.ErrnoException;
  return (
    syscall === 'connect' || syscall === 'getaddrinfo' || code === 'ECONNREFUSED' || code === 'UND_ERR_CONNECT_TIMEOUT'
  );
}
