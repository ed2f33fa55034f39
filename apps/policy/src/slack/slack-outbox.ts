import { Injectable } from '@nestjs/common';
import type { SlackChannelInput } from '@toolgate/contracts';
import type { Transaction } from '../platform/database/database';
import { ApprovalContents } from '../runs/approvals/approval-contents';
import { ApprovalNotices } from '../runs/approvals/approval-notices';
import type { VisibleRow } from '../runs/approvals/approval-row';
import { Outbox, type Delivery } from '../webhooks/outbox';

/** What the names of Slack's deliveries begin with. No webhook's name has a slash. */
export const SLACK_PREFIX = 'slack/';

/**
 * `show` posts or updates an approval's message. It names no state, and the approval is read when it is sent, so the
 * order of deliveries does not matter. `tell` answers one user, in words that only they see.
 */
export type SlackJob =
  { type: 'show'; approval_id: string } | { type: 'tell'; channel_id: string; user: string; text: string };

/** What is owed to Slack. It shares the webhooks' outbox, and so their retries. */
@Injectable()
export class SlackOutbox {
  constructor(
    private readonly outbox: Outbox,
    private readonly contents: ApprovalContents,
    notices: ApprovalNotices,
  ) {
    notices.listen(async (tx, change, row) => {
      const names = await (change === 'requested' ? this.createMessages(tx, row) : channelsShowing(tx, row));
      for (const name of names) await this.add(tx, row.tenant, name, { type: 'show', approval_id: row.id });
    });
  }

  add(tx: Transaction, tenant: string, name: string, job: SlackJob): Promise<void> {
    return this.outbox.add(tx, tenant, SLACK_PREFIX + name, JSON.stringify({ version: 1, ...job }));
  }

  read(delivery: Delivery): { name: string; job: SlackJob } {
    const job = JSON.parse(this.outbox.bodyOf(delivery)) as SlackJob;
    return { name: delivery.name.slice(SLACK_PREFIX.length), job };
  }

  async dropChannel(tx: Transaction, tenant: string, name: string): Promise<void> {
    await tx.webhookDelivery.deleteMany({ where: { tenant, name: SLACK_PREFIX + name } });
  }

  /** Resolves to the names of the channels that want this approval. The lock keeps them from being deleted meanwhile. */
  private async createMessages(tx: Transaction, row: VisibleRow): Promise<string[]> {
    const { id: approval_id, tenant } = row;
    const channels = await tx.$queryRaw<({ name: string } & Pick<SlackChannelInput, 'groups'>)[]>`
      SELECT name, settings -> 'groups' AS groups FROM slack_channels WHERE tenant = ${tenant} FOR KEY SHARE`;
    if (channels.length === 0) return [];
    const needed = this.contents.view(row, row.request).required.map(({ group }) => group);
    const names = channels
      .filter(({ groups }) => groups?.some((group) => needed.includes(group)) ?? true)
      .map(({ name }) => name);
    await tx.slackMessage.createMany({
      data: names.map((name) => ({ approval_id, tenant, name, leased_until: new Date(0) })),
    });
    return names;
  }
}

async function channelsShowing(tx: Transaction, { id }: VisibleRow): Promise<string[]> {
  const messages = await tx.slackMessage.findMany({ where: { approval_id: id }, select: { name: true } });
  return messages.map(({ name }) => name);
}
