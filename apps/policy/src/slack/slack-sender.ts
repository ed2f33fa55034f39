import { Inject, Injectable } from '@nestjs/common';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { Database } from '../platform/database/database';
import { inSeconds, NOW } from '../platform/database/database-clock';
import { ApprovalContents } from '../runs/approvals/approval-contents';
import { ApprovalReader } from '../runs/approvals/approval-reader';
import { DeliveryStatuses } from '../webhooks/delivery-statuses';
import { LEASE_SECONDS, Outbox, type Delivery } from '../webhooks/outbox';
import { WebhookDispatcher } from '../webhooks/webhook-dispatcher';
import { approvalMessage, noteMessage } from './approval-message';
import { buttonValue } from './read-action';
import { SlackApi, type SlackAnswer, type SlackTarget } from './slack-api';
import { SlackChannels } from './slack-channels';
import { SLACK_PREFIX, SlackOutbox } from './slack-outbox';

/** An answer to a press is of no use minutes later. */
const MAX_TELL_FAILURES = 3;
const TOO_LARGE = ['msg_blocks_too_long', 'msg_too_long', 'invalid_blocks'];
/** Someone has deleted the message, or it can no longer be edited. */
const GONE = ['message_not_found', 'cant_update_message', 'edit_window_closed'];

const DONE: SlackAnswer = { problem: null };

interface Place {
  channel_id: string | null;
  ts: string | null;
}

/** Tries a delivery to Slack once, with the channel's settings and the approval as they are at that moment. */
@Injectable()
export class SlackSender {
  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly jobs: SlackOutbox,
    private readonly channels: SlackChannels,
    private readonly api: SlackApi,
    private readonly reader: ApprovalReader,
    private readonly contents: ApprovalContents,
    private readonly statuses: DeliveryStatuses,
    dispatcher: WebhookDispatcher,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    dispatcher.route(SLACK_PREFIX, this);
  }

  async send(delivery: Delivery, signal: AbortSignal): Promise<void> {
    const { id, tenant, failures } = delivery;
    const { name, job } = this.jobs.read(delivery);
    const channel = await this.channels.find(this.database, tenant, name);
    if (!channel || (job.type === 'tell' && failures >= MAX_TELL_FAILURES)) return this.outbox.remove(delivery);

    const target = { tenant, config: channel.config, signal };
    const answer = await (job.type === 'show'
      ? this.show(target, name, job.approval_id)
      : this.api.call(target, 'chat.postEphemeral', {
          channel: job.channel_id,
          user: job.user,
          ...noteMessage(job.text),
        }));
    if (answer === 'busy') return this.outbox.postpone(delivery);
    const problem = GONE.includes(answer.error ?? '') ? null : answer.problem;
    // An answer to one user can fail for reasons of theirs, which say nothing about the channel.
    if (job.type === 'show') await this.statuses.note(delivery, problem);
    if (problem === null) return this.outbox.remove(delivery);

    const facts = { tenant, slack_channel: name, id, problem };
    if (await this.outbox.retry(delivery, answer.retryAfter)) {
      this.logger.warn(facts, 'a message to Slack failed and will be tried again');
    } else this.logger.error(facts, 'a message to Slack failed for the last time');
  }

  /** Deliveries of one message take turns, so it is posted once and no older state overwrites a newer one. */
  private async show(target: SlackTarget, name: string, approval_id: string): Promise<SlackAnswer | 'busy'> {
    const where = { approval_id, name };
    const [place] = await this.database.$queryRaw<Place[]>`
      UPDATE slack_messages SET leased_until = ${inSeconds(LEASE_SECONDS)}
      WHERE approval_id = ${approval_id} AND name = ${name} AND leased_until <= ${NOW} RETURNING channel_id, ts`;
    if (!place) return (await this.database.slackMessage.count({ where })) > 0 ? 'busy' : DONE;
    let answer: SlackAnswer | undefined;
    try {
      return (answer = await this.write(target, name, approval_id, place));
    } finally {
      const data = { channel_id: answer?.channel, ts: answer?.ts, leased_until: new Date(0) };
      await this.database.slackMessage.updateMany({ where, data });
    }
  }

  private async write(target: SlackTarget, name: string, id: string, { channel_id, ts }: Place): Promise<SlackAnswer> {
    const { tenant, config } = target;
    const row = await this.reader.require(tenant, id);
    const approval = this.contents.view(row, row.request);
    const send = (brief: boolean): Promise<SlackAnswer> => {
      const message = approvalMessage(approval, buttonValue(tenant, name, id), { brief });
      if (ts !== null) return this.api.call(target, 'chat.update', { channel: channel_id, ts, ...message });
      const noPreviews = { unfurl_links: false, unfurl_media: false };
      return this.api.call(target, 'chat.postMessage', { channel: config.channel_id, ...noPreviews, ...message });
    };
    // Slack does not say how it measures a message.
    const answer = await send(false);
    return TOO_LARGE.includes(answer.error ?? '') ? send(true) : answer;
  }
}
