import { Injectable } from '@nestjs/common';
import type { ApprovalQuery, OpenApprovals, Page } from '@toolgate/contracts';
import { Database, Prisma, type Transaction } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';
import { lookupId } from '../../platform/database/lookup-id';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { ApprovalContents, type Reader } from './approval-contents';
import { APPROVAL_COLUMNS, type VisibleRow } from './approval-row';
import { APPROVAL_STATUS } from './approval-states';

/** A page of large arguments ends early, with a cursor. */
const MAX_PAGE_BYTES = 16 * 2 ** 20;
const MAX_OPEN = 1000;

type OpenRow = Pick<VisibleRow, 'id' | 'status' | 'votes'> & { pending: number };

/** Approvals as members see them, each as JSON text. Those that wait for the app itself are left out. */
@Injectable()
export class ApprovalReader {
  constructor(
    private readonly database: Database,
    private readonly contents: ApprovalContents,
  ) {}

  async get(tenant: string, id: string, reader: Reader): Promise<string> {
    const row = await this.require(tenant, id);
    return this.contents.json(row, row.request, reader);
  }

  /** With `lockIn`, nothing else changes the approval until that transaction ends. */
  async require(tenant: string, id: string, lockIn?: Transaction): Promise<VisibleRow> {
    const [row] = await (lockIn ?? this.database).$queryRaw<VisibleRow[]>`
      SELECT ${APPROVAL_COLUMNS}, request FROM approvals WHERE id = ${lookupId(id)} AND ${visibleIn(tenant)}
      ${lockIn ? Prisma.sql`FOR UPDATE` : Prisma.empty}`;
    if (!row) throw notFound('approval', id);
    return row;
  }

  async listOpen(tenant: string): Promise<OpenApprovals> {
    const rows = await this.database.$queryRaw<OpenRow[]>`
      SELECT id, status, votes, (count(*) FILTER (WHERE status = 'pending') OVER ())::int AS pending
      FROM approvals WHERE open AND expires_at > ${NOW} AND ${visibleIn(tenant)} ORDER BY seq DESC LIMIT ${MAX_OPEN}`;
    const data = rows.map((row) => ({ id: row.id, status: row.status, votes: this.contents.openVotes(row).length }));
    return { pending: rows[0]?.pending ?? 0, data };
  }

  /** Newest first. */
  async list(tenant: string, query: ApprovalQuery, reader: Reader): Promise<Page<string>> {
    const before = cursorPosition(query, /^\d{1,18}$/);
    const rows = await this.database.$queryRaw<VisibleRow[]>`
      SELECT ${APPROVAL_COLUMNS},
        CASE WHEN sum(octet_length(request)) OVER newer - octet_length(request) < ${MAX_PAGE_BYTES}
          THEN request ELSE '' END AS request
      FROM approvals WHERE ${visibleIn(tenant)}
        ${before ? Prisma.sql`AND seq < ${before}::bigint` : Prisma.empty}
        ${query.status ? Prisma.sql`AND ${APPROVAL_STATUS} = ${query.status}` : Prisma.empty}
      WINDOW newer AS (ORDER BY seq DESC ROWS UNBOUNDED PRECEDING) ORDER BY seq DESC LIMIT ${query.limit + 1}`;
    const limit = Math.min(query.limit, rows.filter(({ request }) => request !== '').length);
    return toPage(
      rows,
      { limit },
      ({ seq }) => String(seq),
      (row) => this.contents.json(row, row.request, reader),
    );
  }
}

function visibleIn(tenant: string): Prisma.Sql {
  return Prisma.sql`tenant = ${tenant} AND audience = 'approver' AND request IS NOT NULL`;
}
