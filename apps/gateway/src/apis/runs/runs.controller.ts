import { Controller, Delete, Get, Inject, Param, Query, Res } from '@nestjs/common';
import { parseInput } from '@toolgate/contracts';
import { runNotFound } from '@toolgate/runs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Services } from '../../app/open-services';
import { HttpExchange } from '../../http/http-exchange';
import { SERVICES } from '../../platform/tokens';

const querySchema = z.strictObject({ user: z.string().max(512).optional() });

@Controller('v1/runs')
export class RunsController {
  constructor(@Inject(SERVICES) private readonly services: Services) {}

  @Get(':id')
  view(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.answer('view', id, query, HttpExchange.of(reply));
  }

  @Delete(':id')
  withdraw(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.answer('withdraw', id, query, HttpExchange.of(reply));
  }

  private async answer(action: 'view' | 'withdraw', id: string, query: unknown, exchange: HttpExchange): Promise<void> {
    const { snapshot, key } = exchange.policy;
    const user = key.context.user ?? parseInput(querySchema, query).user;
    const run = await this.services.plane.runs[action]({
      scope: { tenant: snapshot.tenant, key: key.name, user },
      run_id: id,
    });
    if (!run) throw runNotFound();
    exchange.runId = run.run_id;
    exchange.sendJson({ id: run.run_id, ...run });
  }
}
