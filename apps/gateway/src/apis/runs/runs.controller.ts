import { Controller, Delete, Get, Inject, Param, Query, Res } from '@nestjs/common';
import { parseInput, type RunStore } from '@toolgate/contracts';
import { runNotFound } from '@toolgate/runs';
import type { FastifyReply } from 'fastify';
import { lookupScope } from '../../auth/lookup-scope';
import { HttpExchange } from '../../http/http-exchange';
import { RUN_STORE } from '../../policy-link/policy-link';
import { Questions } from '../shared/questions';
import { userQuerySchema } from './user-query';

@Controller('v1/runs')
export class RunsController {
  constructor(
    @Inject(RUN_STORE) private readonly store: RunStore,
    private readonly questions: Questions,
  ) {}

  @Get(':id')
  view(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.answer('view', id, query, HttpExchange.of(reply));
  }

  @Delete(':id')
  withdraw(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.answer('withdraw', id, query, HttpExchange.of(reply));
  }

  private async answer(action: 'view' | 'withdraw', id: string, query: unknown, exchange: HttpExchange): Promise<void> {
    const scope = lookupScope(exchange.policy, () => parseInput(userQuerySchema, query).user);
    const run = await this.store[action]({ scope, run_id: id });
    if (!run) throw runNotFound();
    exchange.runId = run.run_id;
    exchange.runStatus = run.status;
    const asks = run.calls.some(({ outcome }) => outcome === 'input_required');
    exchange.sendJson({ id: run.run_id, ...run, questions: asks ? await this.questions.ofRun(scope, id) : [] });
  }
}
