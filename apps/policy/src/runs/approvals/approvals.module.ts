import { Global, Module } from '@nestjs/common';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { WebhooksModule } from '../../webhooks/webhooks.module';
import { ApprovalContents } from './approval-contents';
import { ApprovalReader } from './approval-reader';
import { Approvals } from './approvals';
import { ApprovalsController } from './approvals.controller';
import { Holds } from './holds';

@Global()
@Module({
  imports: [WebhooksModule],
  controllers: [ApprovalsController],
  providers: [ApprovalContents, ApprovalReader, Approvals, Holds, KeyedHash],
  exports: [Approvals, Holds, KeyedHash],
})
export class ApprovalsModule {}
