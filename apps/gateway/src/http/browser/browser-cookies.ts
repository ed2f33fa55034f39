import { hash, randomBytes } from 'node:crypto';
import { PENDING_SIGN_IN_SECONDS } from '@toolgate/contracts';

const BROWSER = 'toolgate_browser';
const PENDING = 'toolgate_pending_';

/** Servers and proxies refuse a `Cookie` header of about 8 KiB, which abandoned sign-ins must not add up to. */
const MAX_PENDING_CHARS = 5000;

/** The gateway's cookies in one browser: its secret, and its sign-ins under way. */
export class BrowserCookies {
  /** The `Set-Cookie` headers of the reply. */
  readonly changes: string[] = [];
  private readonly sent = new Map<string, string>();
  private readonly secure: boolean;
  private readonly secret: string;

  constructor(header: string | undefined, gatewayUrl: string) {
    this.secure = gatewayUrl.startsWith('https:');
    for (const pair of header?.split(';') ?? []) {
      const [, prefix, name, value] = /^(__Host-)?(toolgate_[\w-]+)=([\w.+/=-]+)$/.exec(pair.trim()) ?? [];
      if (name && value && Boolean(prefix) === this.secure) this.sent.set(name, value);
    }
    const known = this.sent.get(BROWSER);
    this.secret = known ?? randomBytes(32).toString('base64url');
    if (!known) this.set(BROWSER, this.secret);
  }

  /** A value for `purpose` that only this browser can cause. */
  derive(purpose: string): string {
    return hash('sha256', `${purpose} ${this.secret}`, 'base64url');
  }

  /** Drops the oldest sign-ins to make room. A browser sends its oldest cookies first. */
  keepPending(state: string, sealed: string): void {
    let room = MAX_PENDING_CHARS - sealed.length;
    for (const [name, value] of [...this.sent].reverse()) {
      if (!name.startsWith(PENDING)) continue;
      room -= name.length + value.length;
      if (room < 0) this.set(name, '', 0);
    }
    this.set(PENDING + state, sealed, PENDING_SIGN_IN_SECONDS);
  }

  takePending(state: string): string | undefined {
    const sealed = this.sent.get(PENDING + state);
    if (sealed) this.set(PENDING + state, '', 0);
    return sealed;
  }

  /** With the `__Host-` prefix, no other host of the same site can set the cookie. */
  private set(name: string, value: string, seconds?: number): void {
    const attributes = `Path=/; HttpOnly; SameSite=Lax${seconds === undefined ? '' : `; Max-Age=${seconds}`}`;
    const cookie = `${name}=${value}; ${attributes}`;
    this.changes.push(this.secure ? `__Host-${cookie}; Secure` : cookie);
  }
}
