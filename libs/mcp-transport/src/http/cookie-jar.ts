import { parseCookie } from 'undici';

/** Servers commonly refuse a longer header. */
const MAX_CHARS = 8000;
const MAX_COOKIES = 50;
const SENDABLE = /^[\x21-\x7e][\x20-\x7e]*$/;

/**
 * The cookies of one MCP session, such as a load balancer's affinity cookie. All its requests go to one origin and one
 * server, so `Domain`, `Path` and `Secure` are not read.
 */
export class CookieJar {
  private readonly cookies = new Map<string, { pair: string; expiresAt: number }>();

  take(setCookie: string | string[] | undefined): void {
    if (setCookie === undefined) return;
    for (const line of [setCookie].flat()) {
      const cookie = parseCookie(line);
      if (!cookie?.name) continue;
      const { name, value, maxAge, expires } = cookie;
      const pair = `${name}=${value}`;
      const expiresAt = maxAge === undefined ? Number(expires ?? Infinity) : Date.now() + maxAge * 1000;
      this.cookies.delete(name);
      if (value !== '' && SENDABLE.test(pair) && this.hasRoomFor(pair)) this.cookies.set(name, { pair, expiresAt });
    }
  }

  /** The `Cookie` header: the source's own, in which the session's cookies replace those of the same name. */
  header(configured: string | undefined): string | undefined {
    for (const [name, { expiresAt }] of this.cookies) if (expiresAt <= Date.now()) this.cookies.delete(name);
    if (this.cookies.size === 0) return configured;
    const own = (configured?.split(';') ?? []).map((pair) => pair.trim());
    const kept = own.filter((pair) => pair && !this.cookies.has(pair.split('=', 1)[0] as string));
    return [...kept, ...Array.from(this.cookies.values(), ({ pair }) => pair)].join('; ');
  }

  private hasRoomFor(pair: string): boolean {
    let chars = pair.length;
    for (const cookie of this.cookies.values()) chars += cookie.pair.length + 2;
    return chars <= MAX_CHARS && this.cookies.size < MAX_COOKIES;
  }
}
