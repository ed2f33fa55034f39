import { Global, Module } from '@nestjs/common';
import { ApprovalsModule } from '../approvals/approvals.module';
import { Conversations } from './conversations';
import { Journals } from './journals';
import { Retries } from './retries';
import { RunCommits } from './run-commits';
import { RunLeases } from './run-leases';
import { RunStoreService } from './run-store.service';
import { RunSweeper } from './run-sweeper';
import { RunViews } from './run-views';
import { StoredResponses } from './stored-responses';
import { ToolLists } from './tool-lists';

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
