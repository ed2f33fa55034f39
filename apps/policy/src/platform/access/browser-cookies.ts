import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { pathPrefixOf, SETTINGS } from '@toolgate/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Settings } from '../settings';

export interface CookieKind {
  name: string;
  sameSite: 'Strict' | 'Lax';
  /** Over plain http, a browser sends a cookie to every port of the host. These keep it from other servers' pages. */
  paths: readonly string[];
}

export const SESSION_COOKIE: CookieKind = {
  name: 'toolgate_session',
  sameSite: 'Strict',
  paths: ['/auth/v1', '/admin/v1'],
};

/** Reads and sets this app's cookies, and tells its own pages' requests from those of other sites. */
@Injectable()
export class BrowserCookies {
  /** What browsers put before this app's paths. */
  readonly pathPrefix: string;
  private readonly publicUrl: string | undefined;
  private readonly secure: boolean;
  /**
   * A browser takes a `__Host-` cookie only from the host itself, so a sibling domain cannot plant one. Its path has to be
   * `/`, so the name also holds the path prefix, which keeps two installations on one host apart.
   */
  private readonly prefix: string;

  constructor(@Inject(SETTINGS) settings: Settings) {
    this.publicUrl = settings.TOOLGATE_POLICY_PUBLIC_URL?.replace(/\/$/, '');
    this.secure = /^https:/i.test(this.publicUrl ?? '');
    this.pathPrefix = pathPrefixOf(this.publicUrl);
    this.prefix = this.secure ? `__Host${this.pathPrefix.replace(/\W/g, '-')}-` : '';
  }

  /** Where browsers reach this app, with no final slash. */
  baseUrl({ protocol, host }: FastifyRequest): string {
    return this.publicUrl ?? `${protocol}://${host}`;
  }

  /** By name, oldest first. */
  read(request: FastifyRequest): Map<string, string> {
    const cookies = new Map<string, string>();
    for (const pair of request.headers.cookie?.split(';') ?? []) {
      const [, name, value] = /^([\w-]+)=(.+)$/.exec(pair.trim()) ?? [];
      if (name?.startsWith(this.prefix) && value) cookies.set(name.slice(this.prefix.length), value);
    }
    return cookies;
  }

  /** The session's cookie, if there is one. Throws if a page of another origin made the browser send it. */
  session(request: FastifyRequest): string | undefined {
    const cookie = this.read(request).get(SESSION_COOKIE.name);
    if (cookie !== undefined) this.requireOwnOrigin(request);
    return cookie;
  }

  set(reply: FastifyReply, { name, sameSite, paths }: CookieKind, value: string, seconds: number): void {
    const attributes = `Max-Age=${seconds}; HttpOnly; SameSite=${sameSite}${this.secure ? '; Secure' : ''}`;
    for (const path of this.secure ? ['/'] : paths.map((own) => this.pathPrefix + own)) {
      reply.header('set-cookie', `${this.prefix}${name}=${value}; Path=${path}; ${attributes}`);
    }
  }

  clear(reply: FastifyReply, kind: CookieKind): void {
    this.set(reply, kind, '', 0);
  }

  /**
   * `SameSite` is not enough, since it counts other ports and sibling domains as this site. A page cannot forge these
   * headers, and a browser sends at least one of them with each request that can change anything or be read by a page.
   */
  requireOwnOrigin(request: FastifyRequest): void {
    const { 'sec-fetch-site': site = 'none', origin, referer } = request.headers;
    const own = URL.parse(this.baseUrl(request))?.origin;
    const from = origin ?? referer;
    const isOwnPage = from === undefined || (own !== undefined && URL.parse(from)?.origin === own);
    if (isOwnPage && (site === 'same-origin' || site === 'none')) return;
    throw new ToolgateError('forbidden', `A session's cookie works only from pages of ${own ?? 'this address'}.`);
  }
}
