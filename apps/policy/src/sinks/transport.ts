import type { ChainLink } from '@toolgate/audit-chain';
import type { EgressRequest, EgressResponse } from '@toolgate/egress';
import type { SinkConfig } from './sinks';

/** Consecutive events of one tenant. There is at least one, and each `line` is in the sink's format and ends in LF. */
export interface Batch {
  tenant: string;
  events: (ChainLink & { line: string })[];
}

export interface Refusal {
  /** It is shown to members, so it quotes no free text of the receiver's. */
  problem: string;
  /** Whether a smaller batch might be taken. */
  tryFewer?: boolean;
}

export type SinkRequest = Pick<EgressRequest, 'url' | 'method' | 'headers' | 'body' | 'followNone'>;

/** How one kind of sink is written to. */
export interface Transport {
  request(config: SinkConfig, batch: Batch): SinkRequest | Promise<SinkRequest>;
  /** Ends the response. Null if it acknowledges the whole batch. */
  refusal(response: EgressResponse): Refusal | null | Promise<Refusal | null>;
}

export const linesOf = ({ events }: Batch): string => events.map(({ line }) => line).join('');

export function refusalByStatus({ status }: EgressResponse): Refusal | null {
  return status >= 200 && status < 300 ? null : { problem: `It answered ${status}.`, tryFewer: status === 413 };
}
