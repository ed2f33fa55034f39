import { isErrorCode, ToolgateError, type ErrorBody } from '@toolgate/contracts';
import { BUSY_GATHER_MS, GroupCommit, type Group } from '@toolgate/group-commit';
import { unavailable } from '../unavailable';

const MAX_SHARED_CHARS = 2 ** 18;

export interface PolicyRequest {
  /** `port/operation`. */
  operation: string;
  /** JSON text. */
  body: string;
  /** Whether it may be sent again when its answer is lost. */
  repeatable: boolean;
}

type Answer = { result?: unknown } & Partial<ErrorBody>;

/** Lets a tenant's requests for one operation, made at the same time, share an HTTP exchange. */
export class SharedRequests {
  // `write` does not wait for the answers, so a slow replica holds up no later group.
  private readonly groups = new GroupCommit<PolicyRequest, { group: PolicyRequest[]; answers: Promise<Answer[]> }>({
    write: (group) => Promise.resolve({ group, answers: this.sendGroup(group) }),
    sizeOf: ({ body }) => body.length,
    maxSize: MAX_SHARED_CHARS,
    gatherMs: BUSY_GATHER_MS,
  });

  constructor(private readonly sendOne: (request: PolicyRequest) => Promise<unknown>) {}

  async send(request: PolicyRequest, tenant: string): Promise<unknown> {
    const { group, answers } = await this.groups.add(request, `${request.operation} ${request.repeatable} ${tenant}`);
    const { result, error } = (await answers)[group.indexOf(request)] ?? {};
    if (!error) return result;
    if (isErrorCode(error.code) && error.code !== 'internal_error') throw new ToolgateError(error.code, error.message);
    throw unavailable('policy_unavailable', new ToolgateError('internal_error', error.message));
  }

  private async sendGroup(group: Group<PolicyRequest>): Promise<Answer[]> {
    const [first] = group;
    if (group.length === 1) return [{ result: await this.sendOne(first) }];
    const body = `[${group.map((request) => request.body).join()}]`;
    return (await this.sendOne({ ...first, operation: `${first.operation}/each`, body })) as Answer[];
  }
}
