import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { ModelsService } from './models.service';

@Controller('v1/models')
export class ModelsController {
  constructor(private readonly models: ModelsService) {}

  @Get()
  list(@Res() reply: FastifyReply): Promise<void> {
    return this.models.list(HttpExchange.of(reply));
  }

  /** A model's name may hold slashes. */
  @Get('*')
  find(@Param('*') id: string, @Res() reply: FastifyReply): void {
    return this.models.find(HttpExchange.of(reply), id);
  }
}
