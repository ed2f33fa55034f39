import { callFilterSchema, type CallFilter, type CallRecord, type CallStory } from '@toolgate/contracts';
import { CommandError, USAGE } from '../command-error';
import { connect, pathName } from '../remote/connect';
import { fieldList, table, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { toolOf, toTheSecond } from './call-columns';
import { printList, type ListOptions } from './print-list';

export type FilterOptions = Omit<CallFilter, 'run_id' | 'approval_id' | 'approver_id'> &
  Partial<Record<'runId' | 'approvalId' | 'approverId', string>>;
export type CallsOptions = ListOptions & FilterOptions;

const COLUMNS: Columns<CallRecord> = {
  TIME: ({ time }) => toTheSecond(time),
  ID: ({ id }) => id,
  TOOL: toolOf,
  USER: ({ user }) => user,
  DECISION: ({ decision }) => decision,
  OUTCOME: ({ outcome, running }) => (running ? 'running' : outcome),
  ARGUMENTS: (call) => (call.erased ? '(erased)' : call.arguments),
};

export async function calls(id: string | undefined, options: CallsOptions): Promise<void> {
  const { url, token, tenant, json, limit, cursor, ...given } = options;
  if (id === undefined) {
    const listing = { route: 'calls', filters: filtersOf(given), columns: COLUMNS, whenEmpty: 'No calls match.' };
    return printList(listing, options);
  }
  if (limit || cursor || Object.keys(given).length > 0) {
    throw new CommandError("Give a call's id, or filters for a list, but not both.", USAGE);
  }
  const { admin, path } = await connect(options);
  const story = await admin.send<CallStory>('GET', `${path}/calls/${pathName("A call's id", id)}`);
  if (json) return printJson(story);
  const { events, ...call } = story;
  const history = table(events, {
    SEQ: ({ seq }) => seq,
    TIME: ({ time }) => time,
    EVENT: ({ type }) => type,
    RESULT: ({ decision, outcome }) => decision ?? outcome ?? null,
  });
  printLines([...fieldList(call), '', ...history]);
}

export function filtersOf({ runId, approvalId, approverId, from, to, ...rest }: FilterOptions): CallFilter {
  const instant = (time: string | undefined, ofDay: string): string | undefined =>
    time?.replace(/^\d{4}-\d\d-\d\d$/, `$&T${ofDay}Z`);
  const filters = {
    ...rest,
    run_id: runId,
    approval_id: approvalId,
    approver_id: approverId,
    from: instant(from, '00:00:00'),
    to: instant(to, '23:59:59.999'),
  };
  const [issue] = callFilterSchema.safeParse(filters).error?.issues ?? [];
  if (!issue) return filters;
  const problem =
    issue.code === 'invalid_format' ? 'must be a day or a time, as 2026-01-31 or 2026-01-31T09:00:00Z' : issue.message;
  throw new CommandError(`--${String(issue.path[0])}: ${problem}`, USAGE);
}
