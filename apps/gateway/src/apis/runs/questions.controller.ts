import { Controller, Param, Post, Query, Res } from '@nestjs/common';
import { answerInputSchema, invalidField, parseInput } from '@toolgate/contracts';
import { formProblems, readUserAnswer } from '@toolgate/tool-call';
import type { FastifyReply } from 'fastify';
import { lookupScope } from '../../auth/lookup-scope';
import { HttpExchange } from '../../http/http-exchange';
import { Questions } from '../shared/questions';
import { userQuerySchema } from './user-query';

@Controller('v1/questions')
export class QuestionsController {
  constructor(private readonly questions: Questions) {}

  @Post(':id/answer')
  async answer(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    const exchange = HttpExchange.of(reply);
    const scope = lookupScope(exchange.policy, () => parseInput(userQuerySchema, query).user);
    const body = exchange.readJson();
    const { action } = parseInput(answerInputSchema, body);
    await this.questions.answer(scope, id, (question) => {
      const answer = readUserAnswer(question, body, '');
      const problems = formProblems(question, answer);
      if (problems !== null) throw invalidField('content', problems);
      return answer;
    });
    exchange.sendJson({ id, action });
  }
}
