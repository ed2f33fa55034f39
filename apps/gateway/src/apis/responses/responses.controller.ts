import { Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { ResponsesService } from './responses.service';

@Controller('v1/responses')
export class ResponsesController {
  constructor(private readonly responses: ResponsesService) {}

  @Post()
  create(@Res() reply: FastifyReply): Promise<void> {
    return this.responses.create(HttpExchange.of(reply));
  }

  @Get(':id')
  retrieve(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.responses.retrieve(HttpExchange.of(reply), id, query);
  }

  @Delete(':id')
  delete(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.responses.delete(HttpExchange.of(reply), id, query);
  }
}
