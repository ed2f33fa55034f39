import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { newId, type Pause, type RunScope, type RunStore } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import {
  isAsking,
  readPauseText,
  writePauseText,
  type CallContext,
  type CallRequest,
  type CallResult,
  type CallState,
  type PausedCalls,
} from '@toolgate/tool-call';
import type { Questions } from '../shared/questions';
import { inputRequests, storeAnswer } from './ask-client';
import { RpcError } from './rpc-errors';

/** Each poll counts against the key's limit on requests. */
const POLL_INTERVAL_MS = 5000;

/** A `tools/call` that waits for an approver. */
export interface HeldTask {
  /** That of the URL. */
  readonly label: string | null;
  readonly name: string;
  readonly argumentsText: string;
  readonly context: CallContext;
  readonly approvalId: string;
}

/** What has become of a task. `movedTo`: a new rule wanted another approval, which that task waits for. */
type Ending = { result: JsonObject } | { pauseId: string } | { movedTo: string } | { cancelled: true };

interface Found {
  readonly pause: Pause;
  readonly task: HeldTask;
  readonly ending: Ending | undefined;
}

export interface TaskParts {
  readonly paused: PausedCalls;
  readonly runs: RunStore;
  readonly questions: Questions;
  readonly scope: RunScope;
  readonly label: string | null;
  /** Makes the task's call with the credentials of this request, and does not stop if its client leaves. */
  call(task: HeldTask, from: Pick<CallRequest, 'approvalId' | 'pauseId'>): Promise<CallState>;
  resultOf(result: CallResult): JsonObject;
}

/**
 * Held calls as tasks of MCP's extension. Nothing runs in the background: the first poll after the approval makes the
 * call, and the approval is what makes that happen once.
 */
export class Tasks {
  constructor(private readonly parts: TaskParts) {}

  async create(task: HeldTask): Promise<JsonObject> {
    return { resultType: 'task', ...view(await this.store(task)), ...working(task) };
  }

  async get({ taskId }: JsonObject): Promise<JsonObject> {
    const found = await this.find(taskId);
    return { ...view(found.pause), ...(await this.status(found)) };
  }

  /** The answers go to the source with the next poll. */
  async update({ taskId, inputResponses: responses }: JsonObject): Promise<JsonObject> {
    if (!isJsonObject(responses)) throw new RpcError(INVALID_PARAMS, "'inputResponses' must be an object.", 200);
    const { inputRequests: open } = await this.get({ taskId });
    for (const key of Object.keys(isJsonObject(open) ? open : {}).filter((key) => Object.hasOwn(responses, key))) {
      await storeAnswer(this.parts.questions, this.parts.scope, key, responses[key], `inputResponses.${key}.`);
    }
    return {};
  }

  /** A call that has been sent cannot be taken back. Only a question that it waits on is ended. */
  async cancel({ taskId }: JsonObject): Promise<JsonObject> {
    const { paused, runs, scope } = this.parts;
    const { pause, task, ending } = await this.find(taskId);
    if (ending && 'movedTo' in ending) return this.cancel({ taskId: ending.movedTo });
    if (ending && 'pauseId' in ending) {
      const state = await this.parts.call(task, ending);
      if (isAsking(state)) await paused.store.expire({ scope, id: state.asks.id });
    } else if (!ending) {
      await runs.cancelApproval({ scope, run_id: null, approval_id: task.approvalId, cause: 'cancelled' });
      const [approval] = await runs.approvals({ scope, ids: [task.approvalId] });
      if (!approval?.spent) await this.end(pause, { cancelled: true });
    }
    return {};
  }

  private async status({ pause, task, ending }: Found): Promise<JsonObject> {
    if (!ending) return (await this.advance(pause, task)) ? this.status(await this.find(pause.id)) : working(task);
    if ('movedTo' in ending) return this.status(await this.find(ending.movedTo));
    if ('cancelled' in ending) return { status: 'cancelled' };
    if ('result' in ending) return { status: 'completed', result: ending.result };
    const state = await this.parts.call(task, ending);
    return isAsking(state)
      ? { status: 'input_required', inputRequests: inputRequests(state, 'id') }
      : { status: 'completed', result: this.resultOf(state as CallResult) };
  }

  /** Carries out the approver's decision. False while there is none. */
  private async advance(pause: Pause, task: HeldTask): Promise<boolean> {
    const { runs, scope } = this.parts;
    const { approvalId } = task;
    const [approval] = await runs.approvals({ scope, ids: [approvalId] });
    if (!approval) throw unknownTask();
    if (approval.status === 'pending') return false;
    const state = await this.parts.call(task, { approvalId });
    if (state.state === 'settled') await this.end(pause, { result: this.resultOf(state) });
    else if (isAsking(state)) await this.end(pause, { pauseId: state.asks.id });
    else await this.end(pause, { movedTo: (await this.store({ ...task, approvalId: state.approval.id })).id });
    return true;
  }

  private resultOf(result: CallResult): JsonObject {
    return { resultType: 'complete', ...this.parts.resultOf(result) };
  }

  private store(task: HeldTask): Promise<Pause> {
    const { paused, scope } = this.parts;
    const lifetime = { run_id: null, questions: 0, wait_ms: null, alive_ms: null };
    return paused.store.create({ scope, id: newId('task'), text: writePauseText({ task }), ...lifetime });
  }

  private async end({ id }: Pause, ending: Ending): Promise<void> {
    const { paused, scope } = this.parts;
    await paused.store.end({ scope, id, next: writePauseText(ending), unless_taken: false });
  }

  private async find(id: Json | undefined): Promise<Found> {
    const { paused, scope, label } = this.parts;
    const pause = typeof id === 'string' ? await paused.store.read({ scope, id }) : null;
    const task = pause && readPauseText<{ task?: HeldTask }>(pause.text).task;
    if (!pause || !task || task.label !== label || pause.status === 'expired') throw unknownTask();
    return { pause, task, ending: pause.next === null ? undefined : readPauseText<Ending>(pause.next) };
  }
}

function view({ id, created_at, expires_at }: Pause): JsonObject {
  return {
    taskId: id,
    createdAt: created_at,
    lastUpdatedAt: new Date().toISOString(),
    ttlMs: Date.parse(expires_at) - Date.parse(created_at),
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

function working({ approvalId }: HeldTask): JsonObject {
  const statusMessage = `The call is waiting for approval ${approvalId}.`;
  return { status: 'working', statusMessage, _meta: { 'toolgate/approval_id': approvalId } };
}

function unknownTask(): RpcError {
  return new RpcError(INVALID_PARAMS, 'There is no such task.', 200);
}
