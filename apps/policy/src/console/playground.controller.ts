import { PassThrough, type Readable } from 'node:stream';
import { Body, Controller, Get, Param, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  consoleSettingsSchema,
  playgroundAnswerSchema,
  playgroundInputSchema,
  playgroundRunSchema,
  type ConsoleSettings,
  type Member,
  type PlaygroundAnswer,
  type PlaygroundEvent,
  type PlaygroundInput,
  type PlaygroundRun,
} from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { Allow, AllowAnyMember, CurrentMember } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import { GatewayAddress } from '../platform/gateway-address';
import { Playground, type StartedRun } from './playground';

@ApiTags('console')
@Controller('admin/v1')
export class PlaygroundController {
  constructor(
    private readonly gateway: GatewayAddress,
    private readonly playground: Playground,
  ) {}

  @Get('console')
  @AllowAnyMember()
  @Returns(consoleSettingsSchema, "Read the gateway's public address")
  settings(): ConsoleSettings {
    return { gateway_url: this.gateway.publicUrl };
  }

  @Post('tenants/:tenant/playground')
  @Allow('operator')
  @Returns(playgroundAnswerSchema, 'Send a prompt through the gateway, with a key of the tenant')
  async send(
    @Param('tenant') tenant: string,
    @Body({ schema: playgroundInputSchema }) input: PlaygroundInput,
    @CurrentMember() member: Member,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PlaygroundAnswer | Readable> {
    const run = await this.playground.start({ tenant, member }, input, whenClosed(reply));
    if (!input.stream) return run.read(() => undefined);
    reply.type('text/event-stream; charset=utf-8').header('x-accel-buffering', 'no');
    return eventsOf(run);
  }

  @Post('tenants/:tenant/playground/withdraw')
  @Allow('operator')
  @Returns(null, 'Withdraw a run of the playground, with its approvals')
  withdraw(
    @Param('tenant') tenant: string,
    @Body({ schema: playgroundRunSchema }) run: PlaygroundRun,
    @CurrentMember() member: Member,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    return this.playground.withdraw({ tenant, member }, run, whenClosed(reply));
  }
}

function whenClosed(reply: FastifyReply): AbortSignal {
  const left = new AbortController();
  reply.raw.once('close', () => left.abort());
  return left.signal;
}

function eventsOf({ run_id, ticket, read }: StartedRun): Readable {
  const events = new PassThrough();
  const frame = (event: PlaygroundEvent): string => `data: ${JSON.stringify(event)}\n\n`;
  events.write(frame({ type: 'start', run_id, ticket }));
  read((text) => events.write(frame({ type: 'text', text }))).then(
    (answer) => events.end(frame({ type: 'answer', answer })),
    ({ message }: Error) => events.end(frame({ type: 'error', message })),
  );
  return events;
}
