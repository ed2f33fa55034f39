import { All, Controller, Param, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../../http/http-exchange';
import { McpService } from './mcp.service';
import { rpcErrors } from './rpc-errors';

const CONFIG = { signsIn: true, errors: rpcErrors(null) };

/** `/mcp` for clients that sign in. They have no key to tell the tenant by, so the path names it. */
@Controller('t/:tenant/mcp')
export class TenantMcpController {
  constructor(private readonly mcp: McpService) {}

  @All()
  @RouteConfig(CONFIG)
  allSources(@Res() reply: FastifyReply): Promise<void> {
    return this.mcp.answer(HttpExchange.of(reply), null);
  }

  @All(':label')
  @RouteConfig(CONFIG)
  oneSource(@Param('label') label: string, @Res() reply: FastifyReply): Promise<void> {
    return this.mcp.answer(HttpExchange.of(reply), label);
  }
}
