import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { newId } from '@toolgate/contracts';
import { Database } from '../../platform/database/database';
import { NoticeBus } from '../../platform/notice-bus';
import type { CatalogReport } from './listed-tool';

/** The gateway's report may reach another replica, so the database is polled for it. */
const POLL_MS = 100;

/** Added to the gateway's own time limit, so that its report of a timeout still arrives. */
const GRACE_MS = 1000;

export type StdioReport = Pick<CatalogReport, 'tools' | 'error'>;

/** What stdio sources list. Only a gateway can start one, so only a gateway can tell. */
@Injectable()
export class StdioReports {
  constructor(
    private readonly database: Database,
    private readonly notices: NoticeBus,
  ) {}

  /** Does nothing unless the source exists and has a command. */
  async store({ tenant, label, tools, error }: CatalogReport): Promise<void> {
    await this.database.$executeRaw`
      INSERT INTO stdio_reports (tenant, source, id, report)
      SELECT tenant, name, ${newId('rep')}, ${JSON.stringify({ tools, error })} FROM sources
      WHERE tenant = ${tenant} AND name = ${label} AND settings ->> 'command' IS NOT NULL FOR KEY SHARE
      ON CONFLICT (tenant, source) DO UPDATE SET id = excluded.id, report = excluded.report`;
  }

  /** Asks the gateways to list the source. Null if none answers in time. */
  async request(tenant: string, label: string, command: string, timeoutMs: number): Promise<StdioReport | null> {
    const where = { tenant, source: label };
    const earlier = await this.database.stdioReport.findFirst({ where, select: { id: true } });
    this.notices.publish({ type: 'catalog_wanted', tenant, label, command });
    const deadline = performance.now() + timeoutMs + GRACE_MS;
    while (performance.now() < deadline) {
      await sleep(POLL_MS);
      const row = await this.database.stdioReport.findFirst({ where: { ...where, id: { not: earlier?.id } } });
      if (row) return JSON.parse(row.report) as StdioReport;
    }
    return null;
  }
}
