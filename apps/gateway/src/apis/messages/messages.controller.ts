import { Controller, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { Errors } from '../../http/route-config';
import { anthropicErrors } from './anthropic-errors';
import { MessagesService } from './messages.service';
import { TokenCountService } from './token-count.service';

@Controller('v1/messages')
export class MessagesController {
  constructor(
    private readonly messages: MessagesService,
    private readonly tokens: TokenCountService,
  ) {}

  @Post()
  @Errors(anthropicErrors)
  create(@Res() reply: FastifyReply): Promise<void> {
    return this.messages.answer(HttpExchange.of(reply));
  }

  @Post('count_tokens')
  @Errors(anthropicErrors)
  countTokens(@Res() reply: FastifyReply): Promise<void> {
    return this.tokens.count(HttpExchange.of(reply));
  }
}
