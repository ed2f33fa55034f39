import type { ServerProcess } from '@toolgate/testing';
import type { Admin } from './admin';
import type { Settings } from './command';

export interface Plane {
  /** Its origin, which stays the same across restarts. */
  url: string;
  /** Kill, pause, resume, stop, start or restart it. `output` holds its logs. */
  process: ServerProcess;
  /** Its settings. A change takes effect at the next start. */
  env: Settings;
}

/** A running Toolgate, in either mode. When embedded, the one gateway and the one policy app share a process. */
export interface Toolgate {
  gateways: [Plane, ...Plane[]];
  policies: [Plane, ...Plane[]];
  admin: Admin;
  /** All that its processes have printed. */
  logs(): string;
  /** Kills every process and removes the data. */
  stop(): Promise<void>;
}
