import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { Inject, Injectable } from '@nestjs/common';
import type { RunScope, RunStore } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import type { SingleCall } from '@toolgate/runs';
import type { ToolRuntime } from '@toolgate/tool-call';
import type { HttpExchange } from '../../http/http-exchange';
import { RUN_STORE } from '../../policy-link/policy-link';
import { TOOL_RUNTIME } from '../shared/engine.module';
import { Questions } from '../shared/questions';
import { askOnStream, takeInputResponses, takeResponse } from './ask-client';
import { RpcError } from './rpc-errors';
import { Tasks, type TaskParts } from './tasks';

/** The ways in which a call waits for an MCP client: on a question to its user, or as a task. */
@Injectable()
export class ClientWaits {
  constructor(
    @Inject(TOOL_RUNTIME) private readonly runtime: ToolRuntime,
    @Inject(RUN_STORE) private readonly runs: RunStore,
    private readonly questions: Questions,
  ) {}

  /** How the questions of one request's call reach its client, in the way of the client's revision. */
  asking(
    scope: RunScope,
    exchange: HttpExchange,
    params: JsonObject,
    legacy: boolean,
  ): Pick<SingleCall, 'pauseId' | 'onQuestions'> {
    if (legacy) return { onQuestions: askOnStream(this.runtime.paused, scope, exchange) };
    const { requestState: pauseId } = params;
    if (pauseId !== undefined && typeof pauseId !== 'string') {
      throw new RpcError(INVALID_PARAMS, "'requestState' must be the string that was given.", 200);
    }
    return { pauseId, onQuestions: takeInputResponses(this.questions, scope, params) };
  }

  takeResponse(scope: RunScope, response: JsonObject): Promise<void> {
    return takeResponse(this.questions, scope, response);
  }

  tasks(parts: Omit<TaskParts, 'paused' | 'runs' | 'questions'>): Tasks {
    return new Tasks({ paused: this.runtime.paused, runs: this.runs, questions: this.questions, ...parts });
  }
}
