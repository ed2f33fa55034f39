import type { Credentials, Limiter, PolicyFeed } from '@toolgate/contracts';
import type { Discovery } from '@toolgate/discovery';
import type { Connections } from '@toolgate/mcp-transport';
import type { CallMeta } from './call-meta';
import type { PausedCalls } from './paused-calls';

export interface CallLimits {
  readonly argumentBytes: number;
  /** How long a call may go without an answer or progress, and how long it may take in all. */
  readonly callTimeoutMs: number;
  readonly callCeilingMs: number;
  /** How long a source's question waits for its answer to be sent. */
  readonly questionMs: number;
  /** Characters that the model is given of one result, and of all the results of a request. */
  readonly resultChars: number;
  readonly requestResultChars: number;
  /** Bytes of images and other files in all the results of a request. */
  readonly requestFileBytes: number;
}

/** What the toolsets of one gateway share. */
export interface ToolRuntime {
  readonly connections: Connections;
  readonly discovery: Discovery;
  readonly callMeta: CallMeta;
  readonly feed: Pick<PolicyFeed, 'reportCatalog' | 'apiTools'>;
  readonly credentials: Pick<Credentials, 'accessToken' | 'userToken' | 'exchangeToken'>;
  readonly limiter: Limiter;
  readonly paused: PausedCalls;
  readonly limits: CallLimits;
}
