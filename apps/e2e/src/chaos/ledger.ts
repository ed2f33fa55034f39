import { readFileSync } from 'node:fs';

/**
 * `book` is allowed, `refund` needs two approvers, `purge` is withdrawn and restored all the while, `pay` has a cap for
 * each user, and `peek` is called with the user's own token.
 */
export const TOOLS = ['book', 'refund', 'purge', 'pay', 'peek'] as const;
export type ToolName = (typeof TOOLS)[number];

/** The one server is registered twice: as `desk` with the tenant's credential, and as `vault` with each user's. */
export const sourceOf = (tool: string): string => (tool === 'peek' ? 'vault' : 'desk');

export interface CallArguments {
  /** The tenant whose provider key the model was given. */
  tenant: string;
  user: string;
  turn: string;
  step: number;
  /** Only `pay` has one. */
  amount?: number;
  /** When the model asked for the call. The gateway cannot have judged it earlier. */
  asked_at: number;
}

/** One call that the MCP server ran. */
export interface LedgerEntry {
  /** The tenant whose credential came with it. */
  tenant: string;
  /** Whose token came with it, as `TENANT/USER`. */
  account?: string;
  tool: ToolName;
  args: CallArguments;
  callId: string;
  nonce: string;
  receivedAt: number;
}

export function readLedger(path: string): LedgerEntry[] {
  return (readFileSync(path, 'utf8').match(/.*\n/g) ?? []).map((line) => JSON.parse(line) as LedgerEntry);
}
