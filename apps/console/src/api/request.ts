import { FORCE_HINT, type ErrorBody } from '@toolgate/contracts';
import { parseJson } from '@toolgate/exact-json';
import { endSession, readToken } from '../session/token';
import { PATH_PREFIX } from './path-prefix';

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if no answer came. */
    readonly status: number,
    /** The field at fault, such as `rules[0].when`. */
    readonly param: string | null = null,
  ) {
    super(message);
  }

  /** The message without the API's name for the field, to show beside that field. */
  get problem(): string {
    return this.message.replace(`Invalid '${this.param}': `, '');
  }
}

/** A save was refused because what it changes has changed since it was read. */
export class ConflictError extends ApiError {}

/** A refusal that `force` overrides. */
export class MisspellingError extends ApiError {}

/** A stored resource, and the version to name when changing it. */
export interface Versioned<T> {
  value: T;
  etag: string | null;
}

interface Options {
  body?: unknown;
  etag?: string | null;
  /** A token to use in place of the signed-in member's. */
  token?: string;
  /** Also save names that look misspelt. */
  force?: boolean;
}

/** `path` is one of the policy app's. */
export function fetchAnswer(path: string, init: RequestInit): Promise<Response> {
  return fetch(PATH_PREFIX + path, init).catch(() => {
    throw new ApiError('Toolgate does not answer. Check that it is running, then try again.', 0);
  });
}

/** Calls the admin API. `path` starts after `/admin/v1`. A token or cookie that is no longer good signs the member out. */
export async function request(
  method: string,
  path: string,
  { body, etag, token, force }: Options = {},
): Promise<Response> {
  const stored = readToken();
  const bearer = token ?? stored;
  const response = await fetchAnswer(`/admin/v1${path}${force ? '?force=true' : ''}`, {
    method,
    headers: {
      ...(bearer !== null && { authorization: `Bearer ${bearer}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(etag && { 'if-match': etag }),
    },
    body: JSON.stringify(body),
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401 && token === undefined && stored === readToken()) endSession();
  if (status === 412) throw new ConflictError('Someone else changed this after you opened it. Try again.', status);
  const { error } = (await response.json().catch(() => ({}))) as Partial<ErrorBody>;
  if (error?.message.endsWith(FORCE_HINT)) {
    throw new MisspellingError(error.message.slice(0, -FORCE_HINT.length).trim(), status, error.param);
  }
  throw new ApiError(error?.message ?? `The server answered ${status}. Try again.`, status, error?.param);
}

export async function send<T>(method: string, path: string, options?: Options): Promise<T> {
  const response = await request(method, path, options);
  return (response.status === 204 ? undefined : readJson(await response.text())) as T;
}

export async function readVersioned<T>(path: string): Promise<Versioned<T>> {
  const response = await request('GET', path);
  return { value: readJson(await response.text()) as T, etag: response.headers.get('etag') };
}

/** A call whose arguments nest past the exact parser's limit must not take the rest of its page with it. */
function readJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return JSON.parse(text);
  }
}
