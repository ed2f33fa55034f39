import { Injectable } from '@nestjs/common';
import { invalidField, type Overview, type Period } from '@toolgate/contracts';
import { Database } from '../../platform/database/database';
import { planWith } from './find-calls';
import { isRunning, outcomesOf } from './outcome-filter';
import { Projector } from './projector';

const DAY_MS = 86_400_000;
const MAX_CALLS = 20_000;
const MAX_BUCKETS = 100;
const BUCKET_SECONDS = [1, 10, 60, 300, 900, 3600, 21_600, 86_400];
const TOP_TOOLS = 10;
const MAX_SOURCES = 200;

type Timed<T, Field extends keyof T> = Omit<T, Field> & Record<Field, number>;

interface Figures extends Pick<Overview, 'slowest' | 'failing'> {
  series: Timed<Overview['series'][number], 'time'>[];
  sources: Timed<Overview['sources'][number], 'last_time'>[];
}

const iso = (time: number): string => new Date(time).toISOString();

/** Figures on a period's calls, by default the last day's. It reads only the newest `MAX_CALLS` of them. */
@Injectable()
export class OverviewService {
  constructor(
    private readonly database: Database,
    private readonly projector: Projector,
  ) {}

  async overview(tenant: string, period: Period): Promise<Overview> {
    const to = period.to ? Date.parse(period.to) : Date.now();
    const asked = period.from ? Date.parse(period.from) : to - DAY_MS;
    if (asked > to) throw invalidField('from', "must not be later than 'to'");
    await this.projector.catchUp(tenant);

    return this.database.$transaction(async (tx) => {
      await planWith(tx, 'index');
      const [beyond] = await tx.$queryRaw<{ time: number }[]>`
        SELECT time::float8 FROM audit_calls c WHERE tenant = ${tenant} AND time BETWEEN ${asked}::bigint AND ${to}::bigint
        ORDER BY c.time DESC OFFSET ${MAX_CALLS} LIMIT 1`;
      const from = beyond ? Math.min(beyond.time + 1, to) : asked;
      const finest = (to - from) / 1000 / MAX_BUCKETS;
      const bucket = BUCKET_SECONDS.find((seconds) => seconds >= finest) ?? Math.ceil(finest / 86_400) * 86_400;

      const [figures] = await tx.$queryRaw<[Figures]>`
        WITH calls AS (
          SELECT time, seq, source, tool, decision, outcome, duration_ms, ${isRunning()} AS running FROM audit_calls
          WHERE tenant = ${tenant} AND time BETWEEN ${from}::bigint AND ${to}::bigint
        ), sent AS (
          SELECT * FROM calls WHERE outcome <> 'not_run' AND source IS NOT NULL
        ), tools AS (
          SELECT source::json, tool::json, count(*) AS calls,
            count(*) FILTER (WHERE outcome = ANY (${outcomesOf('failure')}::text[]) AND NOT running) AS failures,
            round(avg(duration_ms)) AS mean_ms, max(duration_ms) AS max_ms
          FROM sent GROUP BY sent.source, sent.tool)
        SELECT
          (SELECT coalesce(json_agg(s), '[]') FROM (
            SELECT time - time % ${bucket * 1000}::bigint AS time, decision, outcome, running, count(*) AS calls
            FROM calls GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4) s) AS series,
          (SELECT coalesce(json_agg(s), '[]') FROM (
            SELECT * FROM tools WHERE mean_ms IS NOT NULL ORDER BY mean_ms DESC LIMIT ${TOP_TOOLS}) s) AS slowest,
          (SELECT coalesce(json_agg(s), '[]') FROM (
            SELECT * FROM tools WHERE failures > 0 ORDER BY failures DESC LIMIT ${TOP_TOOLS}) s) AS failing,
          (SELECT coalesce(json_agg(s), '[]') FROM (
            SELECT source::json, count(*) AS calls, count(*) FILTER (WHERE running) AS running,
              count(*) FILTER (WHERE outcome IN ('failed', 'unknown') AND NOT running) AS failures,
              max(time) AS last_time, (array_agg(outcome ORDER BY running, time DESC, seq DESC))[1] AS last_outcome
            FROM sent GROUP BY sent.source ORDER BY 2 DESC, sent.source LIMIT ${MAX_SOURCES}) s) AS sources`;

      return {
        from: iso(from),
        to: iso(to),
        bucket_seconds: bucket,
        calls: figures.series.reduce((sum, { calls }) => sum + calls, 0),
        truncated: beyond !== undefined,
        ...figures,
        series: figures.series.map((point) => ({ ...point, time: iso(point.time) })),
        sources: figures.sources.map((source) => ({ ...source, last_time: iso(source.last_time) })),
        quarantined: await tx.auditEntry.count({ where: { tenant, type: 'quarantine' } }),
      };
    });
  }
}
