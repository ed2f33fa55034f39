import { Injectable } from '@nestjs/common';
import { heldCallSchema, type Approval, type CallEvent } from '@toolgate/contracts';
import { parseArguments } from '@toolgate/exact-json';
import type { z } from 'zod';
import { SecretBox } from '../secrets/secret-box';
import { reasonOf, type ApprovalRow } from './approval-row';

interface StoredRequest {
  version: 1;
  call: z.infer<typeof heldCallSchema>;
  message: string | null;
}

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

  sealRequest(id: string, event: CallEvent, message: string | null): string {
    const call = { ...heldCallSchema.parse(event), arguments: parseArguments(event.arguments).text };
    const request: StoredRequest = { version: 1, call, message };
    return this.box.seal(JSON.stringify(request), contextOf(id, 'request'));
  }

  sealResult(id: string, result: string): string {
    return this.box.seal(JSON.stringify(result), contextOf(id, 'result'));
  }

  openResult(id: string, sealed: string): string {
    return JSON.parse(this.box.open(sealed, contextOf(id, 'result'))) as string;
  }

  /** The `Approval` that members and webhooks see. Its arguments are spliced in as text, so no number is rounded. */
  json(row: ApprovalRow, sealedRequest: string): string {
    const { call, message } = JSON.parse(this.box.open(sealedRequest, contextOf(row.id, 'request'))) as StoredRequest;
    const { arguments: text, ...facts } = call;
    const approval: Omit<Approval, 'arguments'> = {
      id: row.id,
      status: row.status,
      call_id: row.call_id,
      ...facts,
      arguments_text: text,
      message,
      approver: row.approver,
      reason: reasonOf(row),
      spent: row.spent,
      created_at: row.created_at.toISOString(),
      decided_at: row.decided_at?.toISOString() ?? null,
      expires_at: row.expires_at.toISOString(),
    };
    return `${JSON.stringify(approval).slice(0, -1)},"arguments":${text}}`;
  }
}
