import type { RunStatus } from '@toolgate/contracts';
import type { ModelClient } from '@toolgate/providers';

/** `answered`: it has had a whole and successful reply. `left`: the request has ended in any other way. */
export type ClientState = 'waiting' | 'answered' | 'left';

/** Whoever waits for the answer to one request. */
export interface Client extends ModelClient {
  /** The id for a new run. The engine replaces it when the request turns out to continue another. */
  runId: string;
  /** The engine sets it once a call of the run has gone out. */
  dispatched: boolean;
  /** The engine sets it once the request has ended its run, or has left it unfinished. */
  runStatus?: RunStatus;
  state(): ClientState;
  /** Calls `listener` once, when the request has ended. */
  onEnd(listener: () => void): void;
  /** Milliseconds left to wait. None once the client has left or the gateway is stopping. */
  mayWaitUntil(deadline: number): number;
}
