import type { ErrorBody } from '@toolgate/contracts';
import { CommandError } from '../command-error';
import { printable } from '../terminal/printable';
import { parseAnswer } from './parse-answer';

/** How long the policy app may take to begin an answer. */
const ANSWER_SECONDS = 120;

/** The admin API refused a request. */
export class AdminError extends CommandError {
  constructor(
    readonly status: number,
    message: string,
    /** The field at fault. */
    readonly param: string | null = null,
  ) {
    super(printable(message));
  }
}

/** The field that the admin API refused, and its message without that field's name. Null for any other error. */
export function fieldRefusal(error: unknown): { field: string; message: string } | null {
  if (!(error instanceof AdminError) || !error.param) return null;
  return { field: error.param, message: error.message.replace(/^(Invalid )?'.*?': /, '') };
}

/** Calls the admin API as one member. Paths start after `/admin/v1`. */
export class AdminClient {
  constructor(
    private readonly policyUrl: string,
    private readonly token: string,
    /** Where the token came from, to say when it is refused. */
    private readonly tokenOrigin: string,
    private readonly userAgent = 'toolgate',
  ) {}

  async send<T = unknown>(method: string, path: string, body?: object, ifMatch?: string): Promise<T> {
    return this.read<T>(await this.request(method, path, body, ifMatch));
  }

  /** Returns a successful response with its body unread. Throws an `AdminError` for a refusal. */
  async request(method: string, path: string, body?: object, ifMatch?: string): Promise<Response> {
    const waiting = new AbortController();
    const timer = setTimeout(() => waiting.abort(), ANSWER_SECONDS * 1000);
    const response = await fetch(`${this.policyUrl}/admin/v1${path}`, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        'user-agent': this.userAgent,
        ...(body && { 'content-type': 'application/json' }),
        ...(ifMatch && { 'if-match': ifMatch }),
      },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: waiting.signal,
    })
      .catch((error: Error) => {
        const cause = error.cause as NodeJS.ErrnoException | undefined;
        const why = waiting.signal.aborted ? `waited ${ANSWER_SECONDS} s` : (cause?.code ?? cause?.message);
        const advice = 'Is it running? Name another with --url or TOOLGATE_POLICY_URL.';
        throw new CommandError(`The policy app at ${this.policyUrl} does not answer (${why}). ${advice}`);
      })
      .finally(() => clearTimeout(timer));
    if (response.ok) return response;

    const { error } = (await this.read<Partial<ErrorBody> | null>(response)) ?? {};
    // Only a gateway's errors have a `type`, so the URL names the wrong plane.
    if (typeof error?.message !== 'string' || 'type' in error) throw this.notTheApi(response);
    const refused = response.status === 401 ? `${this.policyUrl} refused the token from ${this.tokenOrigin}: ` : '';
    throw new AdminError(response.status, refused + error.message, error.param);
  }

  /** Parses a JSON body. An integer that a double cannot hold becomes a `bigint`. */
  async read<T>(response: Response): Promise<T> {
    try {
      return (response.status === 204 ? undefined : parseAnswer(await response.text())) as T;
    } catch {
      throw this.notTheApi(response);
    }
  }

  /** A GET that returns null for a 404. */
  async find<T>(path: string): Promise<T | null> {
    try {
      return await this.send<T>('GET', path);
    } catch (error) {
      if (error instanceof AdminError && error.status === 404) return null;
      throw error;
    }
  }

  /** Every page of a list. */
  async list<T>(path: string): Promise<T[]> {
    const items: T[] = [];
    const query = new URLSearchParams({ limit: '1000' });
    for (;;) {
      const page = await this.send<{ data: T[]; next_cursor: string | null }>('GET', `${path}?${query.toString()}`);
      items.push(...page.data);
      if (page.next_cursor === null) return items;
      query.set('cursor', page.next_cursor);
    }
  }

  private notTheApi({ status }: Response): CommandError {
    return new CommandError(
      `${this.policyUrl} gave an answer (HTTP ${status}) that is not the admin API's. Is it the policy app?`,
    );
  }
}
