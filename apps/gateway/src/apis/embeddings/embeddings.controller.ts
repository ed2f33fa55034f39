import { Controller, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { EmbeddingsService } from './embeddings.service';

@Controller('v1/embeddings')
export class EmbeddingsController {
  constructor(private readonly embeddings: EmbeddingsService) {}

  @Post()
  create(@Res() reply: FastifyReply): Promise<void> {
    return this.embeddings.create(HttpExchange.of(reply));
  }
}
