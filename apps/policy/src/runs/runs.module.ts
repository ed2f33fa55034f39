import { Global, Module } from '@nestjs/common';
import { ApprovalsModule } from './approvals/approvals.module';
import { Conversations } from './conversations';
import { Journals } from './journal/journals';
import { Retries } from './journal/retries';
import { RunCommits } from './journal/run-commits';
import { RunLeases } from './journal/run-leases';
import { ToolLists } from './journal/tool-lists';
import { RunStoreService } from './run-store.service';
import { RunSweeper } from './run-sweeper';
import { RunViews } from './run-views';
import { StoredResponses } from './stored-responses';

@Global()
@Module({
  imports: [ApprovalsModule],
  providers: [
    Conversations,
    Journals,
    Retries,
    ToolLists,
    RunCommits,
    RunLeases,
    RunStoreService,
    RunSweeper,
    RunViews,
    StoredResponses,
  ],
  exports: [RunStoreService],
})
export class RunsModule {}
