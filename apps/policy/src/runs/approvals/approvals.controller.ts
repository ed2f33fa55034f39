import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  approvalDecisionSchema,
  approvalQuerySchema,
  approvalSchema,
  pageSchema,
  type ApprovalDecision,
  type ApprovalQuery,
} from '@toolgate/contracts';
import { Allow, CurrentPerson, type KnownMember } from '../../platform/access/access';
import { JsonText, Returns } from '../../platform/http/returns';
import { ApprovalReader } from './approval-reader';
import { Approvals } from './approvals';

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
  ): Promise<string> {
    const { data, next_cursor } = await this.reader.list(tenant, query);
    return `{"data":[${data.join()}],"next_cursor":${JSON.stringify(next_cursor)}}`;
  }

  @Get(':id')
  @Allow('approver', 'operator', 'auditor')
  @Returns(approvalSchema, 'Read an approval')
  @JsonText()
  get(@Param('tenant') tenant: string, @Param('id') id: string): Promise<string> {
    return this.reader.get(tenant, id);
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
