import { setMaxListeners } from 'node:events';
import { Attempt } from './deadline';
import type { Session } from './session';

/** Every session that a server keeps something for, so that none outlives the process. */
export class OpenSessions {
  private readonly sessions = new Set<Session>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly shutdown = new AbortController();

  constructor() {
    setMaxListeners(0, this.shutdown.signal);
  }

  /** A handshake has its own deadline, because callers share it and none of them may cancel it. */
  open(timeoutMs: number, handshake: (attempt: Attempt) => Promise<Session>): Promise<Session> {
    const attempt = new Attempt('handshake', timeoutMs, this.shutdown.signal);
    attempt.check();
    return this.track(
      handshake(attempt).then((session) => {
        if (session.stateful) this.sessions.add(session);
        return session;
      }),
    );
  }

  end(session: Session): void {
    if (this.sessions.delete(session)) void this.track(session.close());
  }

  async close(): Promise<void> {
    this.shutdown.abort();
    while (this.sessions.size + this.underWay.size > 0) {
      for (const session of this.sessions) this.end(session);
      await Promise.allSettled(this.underWay);
    }
  }

  private track<T>(work: Promise<T>): Promise<T> {
    const forget = (): boolean => this.underWay.delete(work);
    this.underWay.add(work);
    work.then(forget, forget);
    return work;
  }
}
