import { Controller, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { ChatService } from './chat.service';

@Controller('v1/chat/completions')
export class ChatController {
  constructor(private readonly chat: ChatService) {}

  @Post()
  create(@Res() reply: FastifyReply): Promise<void> {
    return this.chat.answer(HttpExchange.of(reply));
  }
}
