import { describeMissing, describeOrigin, type Approval } from '@toolgate/contracts';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import { fieldList, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { toolOf, toTheSecond } from './call-columns';
import { printList, type ListOptions } from './print-list';

export type ApprovalsOptions = ListOptions & { status: string };
export type DecisionOptions = RemoteOptions & { reason?: string };

const COLUMNS: Columns<Approval> = {
  HELD: ({ created_at }) => toTheSecond(created_at),
  ID: ({ id }) => id,
  STATUS: ({ status }) => status,
  TOOL: toolOf,
  USER: ({ user }) => user,
  RULE: ({ rule }) => rule,
  NEEDS: needsOf,
  ARGUMENTS: ({ arguments_text }) => arguments_text,
};

export function listApprovals(options: ApprovalsOptions): Promise<void> {
  const status = options.status === 'all' ? undefined : options.status;
  const whenEmpty = status ? `No approvals are ${status}.` : 'There are no approvals.';
  return printList({ route: 'approvals', filters: { status }, columns: COLUMNS, whenEmpty }, options);
}

export async function showApproval(id: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const approval = await admin.send<Approval>('GET', path + routeOf(id));
  if (options.json) return printJson(approval);
  const { arguments_text, origins, ...fields } = approval;
  printLines(fieldList({ ...fields, needs: needsOf(approval), arguments: arguments_text }));
  printLines(origins.map((origin) => `  ${origin.path} ${describeOrigin(origin)}`));
}

export async function decide(id: string, approve: boolean, options: DecisionOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const body = { approve, reason: options.reason };
  const approval = await admin.send<Approval>('POST', `${path}${routeOf(id)}/decision`, body);
  if (options.json) return printJson(approval);
  const needs = needsOf(approval);
  printLines([
    `${approval.id} is ${approval.status}: ${toolOf(approval)} ${approval.arguments_text}`,
    ...(needs ? [`Your vote is in. The call needs ${needs}.`] : []),
  ]);
}

function needsOf({ status, required }: Approval): string | null {
  return status === 'pending' ? describeMissing(required) : null;
}

function routeOf(id: string): string {
  return `/approvals/${pathName("An approval's id", id)}`;
}
