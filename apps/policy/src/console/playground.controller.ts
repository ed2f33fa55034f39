import { Body, Controller, Get, Param, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  consoleSettingsSchema,
  playgroundAnswerSchema,
  playgroundInputSchema,
  type ConsoleSettings,
  type Member,
  type PlaygroundAnswer,
  type PlaygroundInput,
} from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { Allow, AllowAnyMember, CurrentMember } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import { GatewayAddress } from '../platform/gateway-address';
import { Playground } from './playground';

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
  send(
    @Param('tenant') tenant: string,
    @Body({ schema: playgroundInputSchema }) input: PlaygroundInput,
    @CurrentMember() member: Member,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PlaygroundAnswer> {
    const left = new AbortController();
    reply.raw.once('close', () => left.abort());
    return this.playground.send(tenant, member, input, left.signal);
  }
}
