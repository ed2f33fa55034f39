import { readFileSync } from 'node:fs';

/** `book` is allowed, `refund` needs an approval, and `purge` is withdrawn and restored all the while. */
export const TOOLS = ['book', 'refund', 'purge'] as const;
export type ToolName = (typeof TOOLS)[number];

export interface CallArguments {
  /** The tenant whose provider key the model was given. */
  tenant: string;
  turn: string;
  step: number;
  /** When the model asked for the call. The gateway cannot have judged it earlier. */
  asked_at: number;
}

/** One call that the MCP server ran. */
export interface LedgerEntry {
  /** The tenant whose credential came with it. */
  tenant: string;
  tool: ToolName;
  args: CallArguments;
  callId: string;
  nonce: string;
  receivedAt: number;
}

export function readLedger(path: string): LedgerEntry[] {
  return (readFileSync(path, 'utf8').match(/.*\n/g) ?? []).map((line) => JSON.parse(line) as LedgerEntry);
}
