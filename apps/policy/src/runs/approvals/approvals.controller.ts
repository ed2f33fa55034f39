import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  approvalDecisionSchema,
  approvalQuerySchema,
  approvalSchema,
  openApprovalsSchema,
  pageSchema,
  type ApprovalDecision,
  type ApprovalQuery,
  type Member,
  type OpenApprovals,
} from '@toolgate/contracts';
import { Allow, CurrentMember, CurrentPerson, type KnownMember } from '../../platform/access/access';
import { hasRole } from '../../platform/access/member-view';
import { JsonText, Returns } from '../../platform/http/returns';
import type { Reader } from './approval-contents';
import { ApprovalReader } from './approval-reader';
import { Approvals } from './approvals';

function readerOf(member: Member, tenant: string): Reader {
  return hasRole(member, ['admin', 'approver'], tenant) ? 'approver' : 'other';
}

@ApiTags('approvals')
@Controller('admin/v1/tenants/:tenant/approvals')
export class ApprovalsController {
  constructor(
    private readonly reader: ApprovalReader,
    private readonly approvals: Approvals,
  ) {}

  @Get()
  @Allow('approver', 'operator', 'auditor')
  @Returns(pageSchema(approvalSchema), 'List approvals, newest first')
  @JsonText()
  async list(
    @Param('tenant') tenant: string,
    @Query({ schema: approvalQuerySchema }) query: ApprovalQuery,
    @CurrentMember() member: Member,
  ): Promise<string> {
    const { data, next_cursor } = await this.reader.list(tenant, query, readerOf(member, tenant));
    return `{"data":[${data.join()}],"next_cursor":${JSON.stringify(next_cursor)}}`;
  }

  @Get('open')
  @Allow('approver', 'operator', 'auditor')
  @Returns(openApprovalsSchema, 'Count the pending approvals, and list those that may still change')
  listOpen(@Param('tenant') tenant: string): Promise<OpenApprovals> {
    return this.reader.listOpen(tenant);
  }

  @Get(':id')
  @Allow('approver', 'operator', 'auditor')
  @Returns(approvalSchema, 'Read an approval')
  @JsonText()
  get(@Param('tenant') tenant: string, @Param('id') id: string, @CurrentMember() member: Member): Promise<string> {
    return this.reader.get(tenant, id, readerOf(member, tenant));
  }

  @Post(':id/decision')
  @Allow('approver')
  @Returns(approvalSchema, 'Approve or reject a held call')
  @JsonText()
  decide(
    @Param('tenant') tenant: string,
    @Param('id') id: string,
    @Body({ schema: approvalDecisionSchema }) decision: ApprovalDecision,
    @CurrentPerson() approver: KnownMember,
  ): Promise<string> {
    return this.approvals.decide(tenant, id, decision, approver);
  }
}
