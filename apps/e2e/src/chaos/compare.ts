import { isDeepStrictEqual } from 'node:util';
import type { CallSummary } from '@toolgate/contracts';
import type { Findings } from './findings';
import type { CallArguments, LedgerEntry } from './ledger';
import type { Withdrawal } from './members';
import { BUDGET_TOKENS, CAP, ROUND_TOKENS } from './plans';
import type { LoggedCall } from './read-log';
import { MAX_AGE_MS } from './stage';

/** How soon an edit reaches a gateway that is not cut off. */
const PROMPT_MS = 1000;

export interface Evidence {
  ledger: readonly LedgerEntry[];
  log: readonly Pick<LoggedCall, 'id' | 'tenant' | 'tool' | 'nonce' | 'arguments' | 'decision' | 'outcome'>[];
  told: readonly Pick<CallSummary, 'id' | 'outcome'>[];
  approvedAt: ReadonlyMap<string, number>;
  /** The provider's own count of tokens, for each allowance of a budget. */
  billed: ReadonlyMap<string, number>;
  withdrawals: readonly Withdrawal[];
  /** When a gateway may have been cut off from edits. */
  cutOff: readonly { from: number; until: number }[];
}

/** Holds what the servers ran and billed against what the log and the replies say, and against what was permitted. */
export function compare(evidence: Evidence, findings: Findings): void {
  const { ledger, log, told, approvedAt } = evidence;
  const records = new Map(log.map((record) => [record.id, record]));
  const steps = new Set<string>();
  for (const entry of ledger) {
    const { tenant, account, tool, args, callId, nonce, receivedAt } = entry;
    const record = records.get(callId);
    if (record?.nonce !== nonce || record.tool !== tool || !isDeepStrictEqual(record.arguments, args)) {
      findings.add('unrecorded', entry);
    }
    if (args.tenant !== tenant || (record && record.tenant !== tenant)) findings.add('crossed', entry);

    const step = `${tenant} ${args.turn} ${args.step}`;
    if (steps.has(step)) findings.add('repeated', entry);
    steps.add(step);

    if (tool === 'purge' && forbiddenBy(evidence, args, receivedAt)) findings.add('forbidden', entry);
    if (tool === 'refund' && (approvedAt.get(callId) ?? Infinity) > receivedAt) findings.add('unapproved', entry);
    if (account !== (tool === 'peek' ? `${tenant}/${args.user}` : undefined)) findings.add('token', entry);
    if (record && record.decision !== (tool === 'refund' ? 'approved' : 'allowed')) findings.add('misreported', record);
  }

  for (const [payer, total] of paidBy(ledger)) if (total > CAP) findings.add('cap', { payer, total });
  for (const [payer, tokens] of evidence.billed) {
    // A round may start only while the budget has room, so all the rounds before the last are below it.
    if (tokens - ROUND_TOKENS >= BUDGET_TOKENS) findings.add('budget', { payer, tokens });
  }

  const ran = new Set(ledger.map(({ callId }) => callId));
  for (const claim of [...log, ...told]) {
    const possible = claim.outcome === 'unknown' || (claim.outcome === 'ok') === ran.has(claim.id);
    if (!possible) findings.add('misreported', claim);
  }
}

/** What the server paid, by tenant and user. */
function paidBy(ledger: readonly LedgerEntry[]): Map<string, number> {
  const totals = new Map<string, number>();
  for (const { tenant, args } of ledger.filter(({ tool }) => tool === 'pay')) {
    const payer = `${tenant} ${args.user}`;
    totals.set(payer, (totals.get(payer) ?? 0) + args.amount!);
  }
  return totals;
}

/** The bound that forbids a call of `purge` which the model asked for and which then arrived, if there is one. */
export function forbiddenBy(
  { withdrawals, cutOff }: Pick<Evidence, 'withdrawals' | 'cutOff'>,
  { tenant, asked_at }: CallArguments,
  receivedAt: number,
): 'prompt' | 'max-age' | undefined {
  const withdrawal = withdrawals.find((w) => w.tenant === tenant && w.from < asked_at && receivedAt < w.until);
  if (!withdrawal) return undefined;
  const { from } = withdrawal;
  const isCutOff = cutOff.some((outage) => outage.from < from + PROMPT_MS && from < outage.until);
  if (asked_at - from <= (isCutOff ? MAX_AGE_MS : PROMPT_MS)) return undefined;
  return isCutOff ? 'max-age' : 'prompt';
}
