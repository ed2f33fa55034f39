import type { PolicyPlane } from '@toolgate/contracts';
import type { Commands } from '@toolgate/mcp-transport';

export { LOGGER, SETTINGS } from '@toolgate/server';

/** Injects `Telemetry`. */
export const TELEMETRY = Symbol('telemetry');

/** Injects `Host`. */
export const HOST = Symbol('host');

/** What the process that runs this gateway offers it. */
export interface Host {
  /** A policy app in the same process. Its parts are not providers here, or Nest would run their hooks a second time. */
  readonly policyApp: PolicyPlane | undefined;
  /** The stdio commands that TOOLGATE_COMMANDS_FILE allows. */
  readonly commands: Commands | undefined;
}
