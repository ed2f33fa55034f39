import type { Credentials, Limiter, PolicyFeed } from '@toolgate/contracts';
import type { Discovery } from '@toolgate/discovery';
import type { Connections } from '@toolgate/mcp-transport';
import type { CallMeta } from './call-meta';

export interface CallLimits {
  readonly argumentBytes: number;
  readonly callTimeoutMs: number;
  /** Characters that the model is given of one result, and of all the results of a request. */
  readonly resultChars: number;
  readonly requestResultChars: number;
}

/** What the toolsets of one gateway share. */
export interface ToolRuntime {
  readonly connections: Connections;
  readonly discovery: Discovery;
  readonly callMeta: CallMeta;
  readonly feed: Pick<PolicyFeed, 'reportCatalog'>;
  readonly credentials: Pick<Credentials, 'accessToken'>;
  readonly limiter: Limiter;
  readonly limits: CallLimits;
}
