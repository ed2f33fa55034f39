import { CommandError } from './command-error';

/** The admin API refused a request. */
export class AdminError extends CommandError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Calls the admin API as one member. Paths start after `/admin/v1`. */
export class AdminClient {
  constructor(
    private readonly policyUrl: string,
    private readonly token: string,
  ) {}

  async send<T = unknown>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(`${this.policyUrl}/admin/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
    });
    const answer: unknown = response.status === 204 ? undefined : await response.json();
    if (response.ok) return answer as T;
    throw new AdminError(response.status, (answer as { error: { message: string } }).error.message);
  }

  /** Null if there is no such thing. */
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
}
