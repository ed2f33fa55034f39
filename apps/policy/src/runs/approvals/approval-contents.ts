import { Injectable } from '@nestjs/common';
import { heldCallSchema, type Approval, type CallEvent, type HoldingRule } from '@toolgate/contracts';
import { parseArguments } from '@toolgate/exact-json';
import type { z } from 'zod';
import { SecretBox } from '../../platform/secrets/secret-box';
import { reasonOf, type ApprovalRow } from './approval-row';

interface HeldRequest {
  call: z.infer<typeof heldCallSchema>;
  rules: HoldingRule[];
}

/** Version 1 shows one rule, which is the call's. */
type StoredRequest = { version: 1; call: HeldRequest['call']; message: string | null } | ({ version: 2 } & HeldRequest);

/** What earlier releases did not store. */
const NOT_VERIFIED = { user_verified: false, user_issuer: null };

type Column = 'request' | 'result';

const contextOf = (id: string | undefined, column: Column): string => `approvals/${id}/${column}`;

/** The encrypted parts of an approval: the held call, and the result of its dispatch. */
@Injectable()
export class ApprovalContents {
  constructor(private readonly box: SecretBox) {
    for (const column of ['request', 'result'] as const) {
      box.register({ table: 'approvals', column, key: ['id'], context: (row) => contextOf(row.id, column) });
    }
  }

  sealRequest(id: string, event: CallEvent, rules: HoldingRule[]): string {
    const call = { ...heldCallSchema.parse(event), arguments: parseArguments(event.arguments).text };
    const request: StoredRequest = { version: 2, call, rules };
    return this.box.seal(JSON.stringify(request), contextOf(id, 'request'));
  }

  openRequest(id: string, sealed: string): HeldRequest {
    const request = JSON.parse(this.box.open(sealed, contextOf(id, 'request'))) as StoredRequest;
    const call = { ...NOT_VERIFIED, ...request.call };
    if (request.version === 2) return { call, rules: request.rules };
    return { call, rules: call.rule === null ? [] : [{ name: call.rule, message: request.message }] };
  }

  sealResult(id: string, result: string): string {
    return this.box.seal(JSON.stringify(result), contextOf(id, 'result'));
  }

  openResult(id: string, sealed: string): string {
    return JSON.parse(this.box.open(sealed, contextOf(id, 'result'))) as string;
  }

  /** The `Approval` that members and webhooks see. Its arguments are spliced in as text, so no number is rounded. */
  json(row: ApprovalRow, sealedRequest: string): string {
    const { call, rules } = this.openRequest(row.id, sealedRequest);
    const { arguments: text, ...facts } = call;
    const approval: Omit<Approval, 'arguments'> = {
      id: row.id,
      status: row.status,
      call_id: row.call_id,
      ...facts,
      arguments_text: text,
      message: rules[0]?.message ?? null,
      rules,
      approver: row.approver,
      approver_id: row.approver_id,
      reason: reasonOf(row),
      spent: row.spent,
      created_at: row.created_at.toISOString(),
      decided_at: row.decided_at?.toISOString() ?? null,
      expires_at: row.expires_at.toISOString(),
    };
    return `${JSON.stringify(approval).slice(0, -1)},"arguments":${text}}`;
  }
}
