import type { CallSummary } from '@toolgate/contracts';
import { Agent, request } from 'undici';
import { sourceOf } from './ledger';
import { isMetered, ROUND, type Plan } from './plans';
import type { ChaosTenant } from './tenants';

/** A request that has no answer by then counts as hung. */
const HANG_MS = 60_000;

/** What a client sends with a retry: the same `Idempotency-Key`, a count as the official SDKs do, or nothing. */
export type RetryStyle = 'key' | 'count' | 'plain';

/** Tenants use the same ids, with the same bodies. */
export interface Turn extends Plan {
  tenant: ChaosTenant;
  retries: RetryStyle;
  stream?: boolean;
  waitSeconds?: number;
  /** How often it has been sent. */
  sent?: number;
  /** The run to resume, once a reply has said that it waits for an approver. */
  runId?: string;
}

export type Reply = { ms: number } & (
  | { kind: 'answer'; runId: string; status: string; text: string; calls: CallSummary[] }
  /** `status` is 200 for an error inside a stream. */
  | { kind: 'refusal'; status: number; code: string | undefined; message: string | undefined }
  | { kind: 'broken' | 'hung' }
);

interface Piece {
  error?: { code?: string; message?: string };
  toolgate?: { run_id: string; status: string; calls: CallSummary[] };
  choices?: { message?: { content: string | null }; delta?: { content?: string | null } }[];
}

const dispatcher = new Agent();

/** One chat completion. With `leaveAfterMs`, the client hangs up by then. */
export async function ask(gatewayUrl: string, turn: Turn, leaveAfterMs?: number): Promise<Reply> {
  const started = performance.now();
  const signal = AbortSignal.timeout(leaveAfterMs ?? HANG_MS);
  const sent = turn.sent ?? 0;
  turn.sent = sent + 1;
  let status: number, text: string;
  try {
    const response = await request(`${gatewayUrl}/v1/chat/completions`, {
      method: 'POST',
      dispatcher,
      signal,
      headers: {
        authorization: `Bearer ${isMetered(turn.user) ? turn.tenant.meteredKey : turn.tenant.key}`,
        'idempotency-key': turn.retries === 'key' ? turn.id : undefined,
        'x-stainless-retry-count': turn.retries === 'count' ? String(sent) : undefined,
        'x-toolgate-run': turn.runId,
        'x-toolgate-wait': turn.waitSeconds?.toString(),
      },
      body: JSON.stringify({
        model: 'scripted',
        stream: turn.stream,
        user: turn.user,
        max_tokens: ROUND.output,
        messages: [{ role: 'user', content: [turn.id, turn.user, ...turn.tools].join(' ') }],
        tools: [...new Set(turn.tools.map(sourceOf))].map((server_label) => ({ type: 'mcp', server_label })),
      }),
    });
    status = response.statusCode;
    text = await response.body.text();
  } catch {
    return { kind: signal.aborted && leaveAfterMs === undefined ? 'hung' : 'broken', ms: performance.now() - started };
  }

  const ms = performance.now() - started;
  const pieces = (text.match(/(?<=^|^data: )\{.*/gm) ?? []).map((json) => JSON.parse(json) as Piece);
  const error = pieces.find((piece) => piece.error)?.error;
  const summary = pieces.find((piece) => piece.toolgate)?.toolgate;
  if (error || !summary) return { kind: 'refusal', status, code: error?.code, message: error?.message, ms };
  const said = pieces.map(({ choices }) => (choices?.[0]?.message ?? choices?.[0]?.delta)?.content ?? '').join('');
  return { kind: 'answer', runId: summary.run_id, status: summary.status, text: said, calls: summary.calls, ms };
}
