import { Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Exchange } from '../../http/http-exchange';
import { ResponsesService } from './responses.service';

@Controller('v1/responses')
export class ResponsesController {
  constructor(private readonly responses: ResponsesService) {}

  @Post()
  create(@Res() reply: FastifyReply): Promise<void> {
    return this.responses.create(Exchange.of(reply));
  }

  @Get(':id')
  retrieve(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.responses.retrieve(Exchange.of(reply), id, query);
  }

  @Delete(':id')
  delete(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.responses.delete(Exchange.of(reply), id, query);
  }
}
