import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  runUsageSchema,
  usageQuerySchema,
  usageSchema,
  type RunRound,
  type UsageQuery,
  type UsageRow,
} from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { Allow } from '../../platform/access/access';
import { csvHeader, csvLines } from '../../platform/http/csv';
import { Returns } from '../../platform/http/returns';
import { FIGURES, UsageReader } from './usage-reader';

@ApiTags('usage')
@Controller('admin/v1/tenants/:tenant/usage')
@Allow('operator', 'auditor')
export class UsageController {
  constructor(private readonly usage: UsageReader) {}

  @Get()
  @Returns(usageSchema, 'Sum up tokens and cost, as JSON or CSV')
  async sum(
    @Param('tenant') tenant: string,
    @Query({ schema: usageQuerySchema }) query: UsageQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<{ data: UsageRow[] } | string> {
    const rows = await this.usage.rows(tenant, query);
    const { group_by: groups = [] } = query;
    if (query.format === 'csv') {
      reply.type('text/csv; charset=utf-8').header('content-disposition', 'attachment; filename="usage.csv"');
      const columns = [...groups, ...FIGURES];
      return csvHeader(columns) + csvLines(rows, columns);
    }
    const only = groups.length === 1 ? groups[0] : undefined;
    return { data: only ? rows.map((row) => ({ key: row[only], ...row })) : rows };
  }

  @Get('runs/:id')
  @Returns(runUsageSchema, "List a run's rounds, with their tokens and cost")
  async rounds(@Param('tenant') tenant: string, @Param('id') id: string): Promise<{ data: RunRound[] }> {
    return { data: await this.usage.rounds(tenant, id) };
  }
}
