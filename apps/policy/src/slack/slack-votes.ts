import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { KnownMember } from '../platform/access/access';
import { requireRole } from '../platform/access/access.guard';
import { Memberships } from '../platform/access/memberships';
import { Database } from '../platform/database/database';
import { Approvals } from '../runs/approvals/approvals';
import { Webhooks } from '../webhooks/webhooks';
import { isSigned, readAction, type Action } from './read-action';
import { SlackChannels, type SlackConfig } from './slack-channels';
import { SlackOutbox } from './slack-outbox';

/** Turns the press of a button into a member's vote. A request that Slack did not sign stores and fetches nothing. */
@Injectable()
export class SlackVotes {
  constructor(
    private readonly database: Database,
    private readonly channels: SlackChannels,
    private readonly memberships: Memberships,
    private readonly approvals: Approvals,
    private readonly outbox: SlackOutbox,
    private readonly webhooks: Webhooks,
  ) {}

  async receive(body: Buffer, headers: IncomingHttpHeaders): Promise<void> {
    const form = new URLSearchParams(body.toString());
    // Slack checks the address's certificate with this.
    if (form.has('ssl_check')) return;
    const action = readAction(form);
    const channel = action && (await this.channels.find(this.database, action.tenant, action.name));
    if (!action || !channel || !isSigned(body, headers, channel.config.signing_secret)) {
      throw new ToolgateError('invalid_api_key', 'This is not a press of a button that Slack has just signed.');
    }
    if (action.button === 'open') return;

    const { tenant, name, approvalId, button, user } = action;
    try {
      const member = await this.memberOf(action, channel.config);
      await this.approvals.decide(tenant, approvalId, { approve: button === 'approve', reason: null }, member, user);
    } catch (error) {
      if (!(error instanceof ToolgateError) || error.status >= 500) throw error;
      // Slack shows no answer's body, so the reason goes in a message of its own.
      const [channel_id, text] = [
        action.channel ?? channel.config.channel_id,
        `Your vote was not counted. ${error.message}`,
      ];
      await this.outbox.add(this.database, tenant, name, { type: 'tell', channel_id, user, text });
      this.webhooks.deliverSoon();
    }
  }

  /** Being in the channel gives no right. The member's roles and groups are read as they are now. */
  private async memberOf({ tenant, name, team, user }: Action, { team_id, users }: SlackConfig): Promise<KnownMember> {
    if (team !== team_id) throw refusal(`Only users of the workspace ${team_id} can vote here.`);
    const id = Object.hasOwn(users, user) ? users[user] : undefined;
    if (!id) throw refusal(`Your Slack user ${user} is not linked to a member. An admin can add it to '${name}'.`);
    const member = await this.memberships.withId(id);
    if (!member) {
      throw refusal(
        id.startsWith('sso_')
          ? 'Sign in to the console, so that Toolgate knows your groups, and press again.'
          : 'The member that your Slack user is linked to has expired or was removed.',
      );
    }
    requireRole(member, ['admin', 'approver'], tenant);
    return member;
  }
}

const refusal = (message: string): ToolgateError => new ToolgateError('forbidden', message);
