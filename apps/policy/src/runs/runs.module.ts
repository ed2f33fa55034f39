import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { ApprovalContents } from './approvals/approval-contents';
import { ApprovalNotices } from './approvals/approval-notices';
import { ApprovalReader } from './approvals/approval-reader';
import { Approvals } from './approvals/approvals';
import { ApprovalsController } from './approvals/approvals.controller';
import { Holds } from './approvals/holds';
import { ConversationPassages } from './conversation-passages';
import { Conversations } from './conversations';
import { Journals } from './journal/journals';
import { Retries } from './journal/retries';
import { RunCommits } from './journal/run-commits';
import { RunLeases } from './journal/run-leases';
import { StepWriter } from './journal/step-writer';
import { ToolLists } from './journal/tool-lists';
import { Pauses } from './pauses';
import { RestoreWatch } from './restore/restore-watch';
import { Restores } from './restore/restores';
import { RestoresController } from './restore/restores.controller';
import { RunErasure } from './run-erasure';
import { RunStoreService } from './run-store.service';
import { RunSweeper } from './run-sweeper';
import { RunViews } from './run-views';
import { StoredResponses } from './stored-responses';

/** Runs and approvals share transactions, so they are one module. A restore closes both, so it is here too. */
@Module({
  imports: [AuditModule, WebhooksModule],
  controllers: [ApprovalsController, RestoresController],
  providers: [
    ApprovalContents,
    ApprovalNotices,
    ApprovalReader,
    Approvals,
    ConversationPassages,
    Conversations,
    Holds,
    Journals,
    Pauses,
    Restores,
    RestoreWatch,
    Retries,
    RunCommits,
    RunErasure,
    RunLeases,
    RunStoreService,
    RunSweeper,
    RunViews,
    StepWriter,
    StoredResponses,
    ToolLists,
  ],
  exports: [
    ApprovalContents,
    ApprovalNotices,
    ApprovalReader,
    Approvals,
    Pauses,
    RestoreWatch,
    RunErasure,
    RunStoreService,
  ],
})
export class RunsModule {}
