import { applyDecorators, Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { ApiQuery, ApiTags } from '@nestjs/swagger';
import {
  callQuerySchema,
  callRecordSchema,
  callStorySchema,
  definitionRecordSchema,
  overviewSchema,
  pageSchema,
  parseInput,
  periodSchema,
  replayBodySchema,
  replayResultSchema,
  type Overview,
  type Period,
  type ReplayBody,
} from '@toolgate/contracts';
import { requireValidRules } from '@toolgate/decision';
import { stringifyJson } from '@toolgate/exact-json';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Allow, DeletedTenantToo } from '../../platform/access/access';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition } from '../../platform/http/paging';
import { JsonText, Returns } from '../../platform/http/returns';
import { Definitions } from '../log/definitions';
import { CallsService } from './calls.service';
import type { FoldedCall } from './fold-call';
import { OverviewService } from './overview.service';
import { ReplayService } from './replay.service';

/** A filter may hold a NUL, which the input pipe refuses, so the route parses its query and this describes it. */
const CallQuery = (): MethodDecorator =>
  applyDecorators(
    ...Object.entries(z.toJSONSchema(callQuerySchema, { io: 'input', target: 'openapi-3.0' }).properties ?? {}).map(
      ([name, schema]) => ApiQuery({ name, required: false, schema: schema as object }),
    ),
  );

@ApiTags('calls')
@Controller('admin/v1/tenants/:tenant')
@Allow('operator', 'auditor')
@DeletedTenantToo()
export class CallsController {
  constructor(
    private readonly calls: CallsService,
    private readonly definitions: Definitions,
    private readonly overviews: OverviewService,
    private readonly replays: ReplayService,
  ) {}

  @Get('calls')
  @Returns(pageSchema(callRecordSchema), 'List calls, newest first')
  @CallQuery()
  @JsonText()
  async list(@Param('tenant') tenant: string, @Query() given: unknown): Promise<string> {
    const query = parseInput(callQuerySchema, given);
    const place = cursorPosition(query, /^-?\d{1,15} \d{1,15}$/)?.split(' ');
    const after = place && { time: Number(place[0]), seq: Number(place[1]) };
    const { calls, next } = await this.calls.page(tenant, query, after, query.limit);
    const cursor = next ? Buffer.from(`${next.time} ${next.seq}`).toString('base64url') : null;
    return `{"data":[${calls.map(callJson).join()}],"next_cursor":${JSON.stringify(cursor)}}`;
  }

  @Get('calls/:id')
  @Returns(callStorySchema, 'Read a call, with its events')
  @JsonText()
  async read(@Param('tenant') tenant: string, @Param('id') id: string): Promise<string> {
    const call = await this.calls.withEvents(tenant, id);
    if (!call) throw notFound('call', id);
    return callJson(call);
  }

  @Get('definitions/:fingerprint')
  @Returns(definitionRecordSchema, 'Read the tool definition behind a fingerprint')
  @JsonText()
  async definition(@Param('tenant') tenant: string, @Param('fingerprint') fingerprint: string): Promise<string> {
    const definition = await this.definitions.find(tenant, fingerprint);
    if (definition === null) throw notFound('definition', fingerprint);
    return `{"fingerprint":${JSON.stringify(fingerprint)},"definition":${definition}}`;
  }

  @Get('overview')
  @Returns(overviewSchema, 'Sum up recent calls')
  overview(@Param('tenant') tenant: string, @Query({ schema: periodSchema }) period: Period): Promise<Overview> {
    return this.overviews.overview(tenant, period);
  }

  @Post('rules/replay')
  @Returns(replayResultSchema, 'Try draft rules on past calls')
  @JsonText()
  async replay(
    @Param('tenant') tenant: string,
    @Body({ schema: replayBodySchema }) { rules, ...period }: ReplayBody,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    requireValidRules(rules);
    const { examples, ...counts } = await this.replays.replay(tenant, rules, period, () => reply.raw.destroyed);
    const texts = examples.map(({ call, ...rest }) => `{"call":${callJson(call)},${JSON.stringify(rest).slice(1)}`);
    return `${JSON.stringify(counts).slice(0, -1)},"examples":[${texts.join()}]}`;
  }
}

/** The arguments are spliced in as text, since a double would round their numbers. */
export function callJson({ argumentsJson, ...call }: FoldedCall): string {
  const record = { ...call, arguments: undefined, judged: undefined, answerDue: undefined };
  return `${stringifyJson(record).slice(0, -1)},"arguments":${argumentsJson}}`;
}
