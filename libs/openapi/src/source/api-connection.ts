import type { Catalog, CatalogTool } from '@toolgate/discovery';
import { parseArguments, type Arguments, type JsonObject } from '@toolgate/exact-json';
import {
  CallDeadline,
  McpFailure,
  type Connection,
  type HttpPeer,
  type HttpTarget,
  type ToolAnswer,
  type ToolCall,
} from '@toolgate/mcp-transport';
import { isRead, PLAN_KEY, type RequestPlan } from '../plan/request-plan';
import { ArgumentError } from '../request/argument-error';
import { buildRequest, type ApiRequest } from '../request/build-request';
import { toResult } from './read-answer';

/** Why no request can be made of these arguments, or null. */
export function argumentProblem(tool: CatalogTool, args: Arguments, target: HttpTarget): string | null {
  const request = tryBuild(planOf(tool), args, target);
  return typeof request === 'string' ? request : null;
}

function tryBuild(plan: RequestPlan, args: Arguments, target: HttpTarget): ApiRequest | string {
  try {
    return buildRequest(plan, args, target);
  } catch (error) {
    if (error instanceof ArgumentError) return error.message;
    throw error;
  }
}

/** Calls to a REST API, each one HTTP request. It has no session, and keeps no cookies. */
export class ApiConnection implements Connection {
  constructor(
    private readonly peer: HttpPeer,
    private readonly catalog: Catalog,
    private readonly isRetrySafe: (tool: string) => boolean,
  ) {}

  async callTool(call: ToolCall): Promise<ToolAnswer> {
    const plan = planOf(this.catalog.tools.find(({ name }) => name === call.name) as CatalogTool);
    const deadline = new CallDeadline(call);
    try {
      const result = await this.peer.breakerOf(call.name).run(() => this.send(plan, call, deadline), call.round);
      return { result, sessionLost: false };
    } catch (error) {
      const isLost = error instanceof McpFailure && error.delivery === 'unknown';
      // A read whose answer is lost has simply failed. One that is safe to retry stays lost, so that it is sent again.
      if (!isLost || !isRead(plan.method) || this.isRetrySafe(call.name)) throw error;
      const { message, kind, step, code } = error;
      throw new McpFailure(message, { kind, step, code, delivery: 'answered' });
    } finally {
      deadline.stop();
    }
  }

  close(): void {}

  private async send(plan: RequestPlan, call: ToolCall, deadline: CallDeadline): Promise<JsonObject> {
    const { link } = this.peer;
    const request = tryBuild(plan, parseArguments(call.argumentsText), link.target);
    if (typeof request === 'string') throw deadline.failure('denied', request, 'not_sent');
    const { traceparent } = await call.meta();
    if (typeof traceparent === 'string') request.headers['traceparent'] = traceparent;
    const response = await link.exchange({
      ...request,
      deadline,
      beforeSend: call.beforeSend,
      cookies: undefined,
      followNone: true,
    });

    const { status } = response;
    const chunks: Buffer[] = [];
    const whole = response.read((chunk) => void chunks.push(chunk));
    await whole.catch((error: unknown) => {
      // A refusal stands, even if its words are lost.
      if (status < 400 || status >= 500) throw link.translate(error, deadline, true);
      chunks.length = 0;
    });
    const bytes = Buffer.concat(chunks);
    if (!mayBeFromProxy(status)) return toResult(response, bytes);
    const words = link.secrets.quote(bytes.toString().trim());
    throw deadline.failure('http', `The API answered HTTP ${status}${words ? `: ${words}` : '.'}`, 'unknown', status);
  }
}

/** Whether a proxy may answer so after it has passed the request on, and lost the answer. */
function mayBeFromProxy(status: number): boolean {
  return status === 408 || status === 499 || status >= 502;
}

function planOf({ definition }: CatalogTool): RequestPlan {
  return (definition['_meta'] as JsonObject)[PLAN_KEY] as RequestPlan;
}
