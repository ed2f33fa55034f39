import type { Peer } from './peer';
import type { Session } from './session';

/** Holds one session for those who share it. It is opened on first use and, when lost, replaced once for all of them. */
export class SessionSlot {
  /** The latest session, which may have been lost since. */
  current: Session | null = null;
  protected opening: Promise<Session> | null = null;
  protected holders = 0;

  /** @param notBefore The peer's handshake for all callers is used only if it began after this time. */
  constructor(
    private readonly peer: Peer,
    private readonly notBefore = -Infinity,
  ) {}

  session(): Session | Promise<Session> {
    if (this.current?.usable) return this.current;
    const { stateless } = this.peer;
    if (stateless?.usable && stateless.openedAt >= this.notBefore) return stateless;
    return (this.opening ??= this.replace().finally(() => (this.opening = null)));
  }

  hold(): this {
    this.holders++;
    return this;
  }

  /** The last holder to let go ends the session. */
  release(): void {
    if (--this.holders === 0 && this.current) this.peer.end(this.current);
  }

  protected async replace(): Promise<Session> {
    if (this.current) this.peer.end(this.current);
    this.current = await this.peer.open();
    if (this.holders === 0) this.peer.end(this.current);
    return this.current;
  }
}
