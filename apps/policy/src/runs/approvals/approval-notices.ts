import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../platform/database/database';
import { Webhooks } from '../../webhooks/webhooks';
import { ApprovalContents } from './approval-contents';
import type { RowWithRequest, VisibleRow } from './approval-row';

/** `decided`: approved, rejected or expired. `voted`: it has one more vote, and is still pending. */
export type ApprovalChange = 'requested' | 'voted' | 'decided';

type Listener = (tx: Transaction, change: ApprovalChange, row: VisibleRow) => Promise<void>;

/** Tells webhooks and listeners of each change to an approval that approvers see, in that change's transaction. */
@Injectable()
export class ApprovalNotices {
  private readonly listeners: Listener[] = [];

  constructor(
    private readonly contents: ApprovalContents,
    private readonly webhooks: Webhooks,
  ) {}

  /** Call it from a constructor. A listener may write to the database, and must not wait on the network. */
  listen(listener: Listener): void {
    this.listeners.push(listener);
  }

  async tell(tx: Transaction, change: ApprovalChange, { request, ...row }: RowWithRequest): Promise<void> {
    if (row.audience !== 'approver' || request === null) return;
    if (change !== 'voted') {
      await this.webhooks.emitJson(tx, row.tenant, `approval.${change}`, this.contents.json(row, request));
    }
    for (const listener of this.listeners) await listener(tx, change, { ...row, request });
  }

  /** Call it after the commit. */
  deliverSoon(): void {
    this.webhooks.deliverSoon();
  }
}
