import { setMaxListeners } from 'node:events';
import { Deadline } from './deadline';
import type { Session } from './session';

/** Tracks the sessions for which a server keeps state, so that shutdown can end them all. */
export class OpenSessions {
  private readonly sessions = new Set<Session>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly shutdown = new AbortController();

  constructor() {
    setMaxListeners(0, this.shutdown.signal);
  }

  /** A handshake has its own deadline, because callers share it and none of them may cancel it. */
  open(timeoutMs: number, handshake: (deadline: Deadline) => Promise<Session>): Promise<Session> {
    const deadline = new Deadline('handshake', timeoutMs, this.shutdown.signal);
    deadline.check();
    return this.track(
      handshake(deadline).then((session) => {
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
