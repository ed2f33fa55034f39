import { All, Controller, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { Errors } from '../../http/route-config';
import { McpService } from './mcp.service';
import { rpcErrors } from './rpc-errors';

@Controller('mcp')
export class McpController {
  constructor(private readonly mcp: McpService) {}

  @All()
  @Errors(rpcErrors(null))
  allSources(@Res() reply: FastifyReply): Promise<void> {
    return this.mcp.answer(HttpExchange.of(reply), null);
  }

  @All(':label')
  @Errors(rpcErrors(null))
  oneSource(@Param('label') label: string, @Res() reply: FastifyReply): Promise<void> {
    return this.mcp.answer(HttpExchange.of(reply), label);
  }
}
