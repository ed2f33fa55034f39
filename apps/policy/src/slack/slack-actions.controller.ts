import { Controller, HttpCode, Post, Req } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { SLACK_ACTIONS_PATH } from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';
import { Public } from '../platform/access/access';
import { SlackVotes } from './slack-votes';

/** Slack has no token of Toolgate's. Its signature stands in for one. */
@ApiExcludeController()
@Controller()
@Public()
export class SlackActionsController {
  constructor(private readonly votes: SlackVotes) {}

  @Post(SLACK_ACTIONS_PATH)
  @HttpCode(200)
  receive(@Req() { body, headers }: FastifyRequest<{ Body: Buffer | undefined }>): Promise<void> {
    return this.votes.receive(body ?? Buffer.alloc(0), headers);
  }
}
