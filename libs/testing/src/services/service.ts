import type { ServerProcess } from './server-process';

export interface Service {
  url: string;
  /** Ends it and removes its data. */
  stop(): Promise<void>;
}

/** A service in a process of the test's own, which the test may kill, pause and restart. */
export interface OwnService extends Service {
  process: ServerProcess;
}
