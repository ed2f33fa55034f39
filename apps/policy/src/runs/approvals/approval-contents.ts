import { Injectable } from '@nestjs/common';
import { heldCallSchema, type Approval, type CallEvent, type HoldingRule, type Vote } from '@toolgate/contracts';
import { parseArguments } from '@toolgate/exact-json';
import type { z } from 'zod';
import { ConsoleAddress } from '../../platform/console-address';
import { SecretBox } from '../../platform/secrets/secret-box';
import type { Input } from '../run-operation';
import { expiryReasonOf, type ApprovalRow } from './approval-row';
import { requirementsOf, type StoredVote } from './quorum';
import { namesOfAsker, type Names } from './same-person';

export type ApprovalView = Omit<Approval, 'arguments'>;

/** An approver is shown the call as it will be sent. All others get it as the log has it. */
export type Reader = 'approver' | 'other';

type HeldCall = z.infer<typeof heldCallSchema>;

interface HeldRequest {
  call: HeldCall;
  /** The same as the log has it, if it has been through redaction. */
  logged?: HeldCall;
  rules: HoldingRule[];
  asker: Names;
  /** Of the real arguments, so it is sealed too: in the clear, it would confirm a guess at what the log has masked. */
  digest?: string;
}

/** Version 1 shows one rule, which is the call's, and has its digest in the row. Earlier releases stored no `asker`. */
type StoredRequest = { call: unknown; logged?: unknown; asker?: Names } & (
  { version: 1; message: string | null } | { version: 2; rules: HoldingRule[]; digest: string }
);

interface StoredVotes {
  version: 1;
  votes: StoredVote[];
}

const COLUMNS = ['request', 'votes', 'result'] as const;
type Column = (typeof COLUMNS)[number];

const contextOf = (id: string | undefined, column: Column): string => `approvals/${id}/${column}`;

export function isRedacted({ call, logged = call }: HeldRequest): boolean {
  return logged.arguments !== call.arguments || logged.tool !== call.tool;
}

function heldCallOf(event: CallEvent): HeldCall {
  return { ...heldCallSchema.parse(event), arguments: parseArguments(event.arguments).text };
}

/** The encrypted parts of an approval: the held call, the votes, and the result of its dispatch. */
@Injectable()
export class ApprovalContents {
  constructor(
    private readonly box: SecretBox,
    private readonly console: ConsoleAddress,
  ) {
    for (const column of COLUMNS) {
      box.register({ table: 'approvals', column, key: ['id'], context: (row) => contextOf(row.id, column) });
    }
  }

  sealRequest(id: string, { event, rules, digest, unredacted }: Input<'hold'>): string {
    const [call, logged] = [heldCallOf({ ...event, ...unredacted }), unredacted && heldCallOf(event)];
    const request: StoredRequest = { version: 2, call, logged, rules, digest, asker: namesOfAsker(event) };
    return this.box.seal(JSON.stringify(request), contextOf(id, 'request'));
  }

  openRequest(id: string, sealed: string): HeldRequest {
    const request = JSON.parse(this.box.open(sealed, contextOf(id, 'request'))) as StoredRequest;
    const call = heldCallSchema.parse(request.call);
    const asker = request.asker ?? namesOfAsker(call);
    const logged = heldCallSchema.optional().parse(request.logged);
    if (request.version === 2) return { call, logged, asker, rules: request.rules, digest: request.digest };
    return { call, asker, rules: call.rule === null ? [] : [{ name: call.rule, message: request.message }] };
  }

  sealVotes(id: string, votes: StoredVote[]): string {
    return this.box.seal(JSON.stringify({ version: 1, votes } satisfies StoredVotes), contextOf(id, 'votes'));
  }

  openVotes({ id, votes }: Pick<ApprovalRow, 'id' | 'votes'>): StoredVote[] {
    return votes === null ? [] : (JSON.parse(this.box.open(votes, contextOf(id, 'votes'))) as StoredVotes).votes;
  }

  sealResult(id: string, result: string): string {
    return this.box.seal(JSON.stringify(result), contextOf(id, 'result'));
  }

  openResult(id: string, sealed: string): string {
    return JSON.parse(this.box.open(sealed, contextOf(id, 'result'))) as string;
  }

  /** The `Approval` that members and webhooks see. Its arguments are spliced in as text, so no number is rounded. */
  json(row: ApprovalRow, sealedRequest: string, reader: Reader = 'other'): string {
    const approval = this.view(row, sealedRequest, reader);
    return `${JSON.stringify(approval).slice(0, -1)},"arguments":${approval.arguments_text}}`;
  }

  view(row: ApprovalRow, sealedRequest: string, reader: Reader = 'other'): ApprovalView {
    const held = this.openRequest(row.id, sealedRequest);
    const { call, logged = call, rules } = held;
    const { arguments: text, ...facts } = reader === 'approver' ? call : logged;
    const votes = row.votes === null ? soleVote(row) : this.openVotes(row).map(({ names, ...vote }) => vote);
    return {
      id: row.id,
      status: row.status,
      call_id: row.call_id,
      ...facts,
      arguments_text: text,
      redacted: reader !== 'approver' && isRedacted(held),
      message: rules[0]?.message ?? null,
      rules,
      required: requirementsOf(rules, votes),
      votes,
      approver: row.approver,
      approver_id: row.approver_id,
      reason: row.approver === null ? expiryReasonOf(row) : row.reason,
      expiry_reason: expiryReasonOf(row),
      spent: row.spent,
      created_at: row.created_at.toISOString(),
      decided_at: row.decided_at?.toISOString() ?? null,
      expires_at: row.expires_at.toISOString(),
      console_url: this.console.ofApproval(row.tenant, row.id),
    };
  }
}

/** Earlier releases stored only the decision. */
function soleVote({ approver, approver_id, status, reason, decided_at }: ApprovalRow): Vote[] {
  if (approver === null || decided_at === null) return [];
  const time = decided_at.toISOString();
  return [{ approver, approver_id, approve: status !== 'rejected', reason, groups: [], slack_user: null, time }];
}
