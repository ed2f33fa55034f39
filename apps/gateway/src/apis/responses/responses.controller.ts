import { Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { ResponsesService } from './responses.service';
import { StoredResponsesService } from './stored/stored-responses.service';

@Controller('v1/responses')
export class ResponsesController {
  constructor(
    private readonly responses: ResponsesService,
    private readonly stored: StoredResponsesService,
  ) {}

  @Post()
  create(@Res() reply: FastifyReply): Promise<void> {
    return this.responses.create(HttpExchange.of(reply));
  }

  @Post('compact')
  compact(@Res() reply: FastifyReply): Promise<void> {
    return this.responses.compact(HttpExchange.of(reply));
  }

  @Post('input_tokens')
  countTokens(@Res() reply: FastifyReply): Promise<void> {
    return this.responses.countTokens(HttpExchange.of(reply));
  }

  @Get(':id')
  retrieve(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.stored.retrieve(HttpExchange.of(reply), id, query);
  }

  @Get(':id/input_items')
  inputItems(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.stored.inputItems(HttpExchange.of(reply), id, query);
  }

  @Delete(':id')
  delete(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.stored.delete(HttpExchange.of(reply), id, query);
  }
}
