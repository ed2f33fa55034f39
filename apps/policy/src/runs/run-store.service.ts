import { Injectable } from '@nestjs/common';
import type { RunStore } from '@toolgate/contracts';
import { Totals } from '../audit/limits/totals';
import type { Transaction } from '../platform/database/database';
import { Holds } from './approvals/holds';
import { ConversationPassages } from './conversation-passages';
import { Conversations } from './conversations';
import { Journals } from './journal/journals';
import { Retries } from './journal/retries';
import { RunCommits } from './journal/run-commits';
import { RunLeases } from './journal/run-leases';
import { RunViews } from './run-views';
import { StoredResponses } from './stored-responses';

/** The `RunStore` port, and which part answers each of its operations. */
@Injectable()
export class RunStoreService implements RunStore {
  constructor(
    private readonly retries: Retries,
    private readonly journals: Journals,
    private readonly leases: RunLeases,
    private readonly commits: RunCommits,
    private readonly views: RunViews,
    private readonly holds: Holds,
    private readonly conversations: Conversations,
    private readonly texts: ConversationPassages,
    private readonly responses: StoredResponses,
    private readonly limitTotals: Totals,
  ) {}

  adopt: RunStore['adopt'] = (input) => this.retries.adopt(input);
  reportClients: RunStore['reportClients'] = (input) => this.retries.reportClients(input);
  claim: RunStore['claim'] = (input) => this.leases.claim(input);
  renew: RunStore['renew'] = (input) => this.leases.renew(input);
  recall: RunStore['recall'] = (input) => this.journals.recall(input);
  commit: RunStore['commit'] = (input) => this.commits.commit(input);
  totals: RunStore['totals'] = ({ scope, revision, charges }) => this.limitTotals.used(scope.tenant, revision, charges);
  view: RunStore['view'] = (input) => this.views.view(input);
  withdraw: RunStore['withdraw'] = (input) => this.views.withdraw(input);
  cancelApproval: RunStore['cancelApproval'] = (input) => this.views.cancelApproval(input).then(() => ({}));
  hold: RunStore['hold'] = (input) => this.holds.hold(input);
  approvals: RunStore['approvals'] = (input) => this.holds.states(input);
  shareResult: RunStore['shareResult'] = (input) => this.holds.shareResult(input).then(() => ({}));
  conversation: RunStore['conversation'] = (input) => this.conversations.read(input);
  keepPassages: RunStore['keepPassages'] = (input) => this.texts.keep(input).then(() => ({}));
  passages: RunStore['passages'] = (input) => this.texts.read(input);
  keepResponse: RunStore['keepResponse'] = (input) => this.responses.keep(input).then(() => ({}));
  response: RunStore['response'] = (input) => this.responses.read(input);

  /** Call it before `Approvals.dropTenant`: runs are locked before approvals. */
  async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    await tx.run.deleteMany({ where: { tenant } });
    await tx.toolList.deleteMany({ where: { tenant } });
    await tx.conversation.deleteMany({ where: { tenant } });
    await tx.passages.deleteMany({ where: { tenant } });
    await tx.storedResponse.deleteMany({ where: { tenant } });
    await tx.pause.deleteMany({ where: { tenant } });
    // The sweeper deletes them, with their entries.
    await tx.limitMeter.updateMany({ where: { tenant }, data: { expires_at: new Date(0), caught_up: true } });
  }
}
