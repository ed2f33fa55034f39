import type { ToolgateError } from '@toolgate/contracts';
import { callsOf, type Delta, type Round } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { deltasOf, type LoopCall, type RunListener, type RunOutcome, type RunStart } from '@toolgate/runs';
import type { CallState, OfferedTool } from '@toolgate/tool-call';
import type { HttpExchange } from '../../../http/http-exchange';
import { openAiError, openAiErrors } from '../../../http/openai-errors';
import type { ItemAnswer } from '../input/history-to-prompt';
import { itemIds, WAITING_PREFIX } from '../item-id';
import type { ResponseRequest } from '../response-request';
import { CallItems } from './call-items';
import { MessageItem } from './message-item';
import { OutputItems } from './output-items';
import { incompleteReason, startedResponse, type ResponseObject } from './response-object';
import { SpokenItems } from './spoken-items';

/** Turns a run into output items. A stream gets events for each as it grows; a plain reply has the same items. */
export class ResponseWriter implements RunListener {
  private readonly output: OutputItems;
  /** Set by the run's first callback, before any other uses it. */
  private run!: RunStart;
  private begun = false;
  private step = 1;
  private spoken: SpokenItems | undefined;
  private calls: CallItems | undefined;

  constructor(
    private readonly exchange: HttpExchange,
    private readonly request: ResponseRequest,
  ) {
    this.output = new OutputItems(request.model.stream ? exchange : null);
  }

  start(run: RunStart): void {
    this.run = run;
  }

  underWay(): void {
    if (this.begun) return;
    this.begin();
    this.listTools();
  }

  delta(delta: Delta): void | Promise<void> {
    return this.speech().add(delta);
  }

  round(round: Round | null, calls: readonly LoopCall[]): void {
    const { app } = this.request.tools;
    if (!round) {
      const parts = calls.map(({ part }) => part);
      const requestIds = calls.map(({ appAnswer }) => (appAnswer as ItemAnswer).requestId);
      this.calls = new CallItems(this.output, itemIds(this.run.runId, 0), this.run, app, parts, requestIds);
      return;
    }
    if (!this.request.model.stream) for (const delta of deltasOf(round)) void this.delta(delta);
    this.speech().end(round);
    this.spoken = undefined;
    this.calls = new CallItems(this.output, itemIds(this.run.runId, this.step++), this.run, app, callsOf(round.turn));
  }

  sending({ part, appAnswer }: LoopCall): void {
    if (appAnswer?.approve === false) return;
    this.underWay();
    this.calls?.update(part, 'sent');
  }

  call({ part, appAnswer }: LoopCall, state: CallState): void {
    // As at OpenAI, a call that the app declined has no item.
    if (appAnswer?.approve === false && state.summary.outcome === 'not_run') {
      return this.calls?.update(part, 'declined');
    }
    this.underWay();
    this.calls?.update(part, state);
  }

  /** Writes the items that only the end of the run decides, and returns them all. */
  finish(outcome: RunOutcome): JsonObject[] {
    this.underWay();
    this.calls?.finish(outcome, incompleteReason(outcome) !== undefined);
    if (outcome.waitingText) {
      // A client would parse text as the structured answer, and fail before the app has seen the run's id.
      const kind = this.request.model.settings.responseFormat ? 'refusal' : 'output_text';
      const message = new MessageItem(this.output, itemIds(this.run.runId, 0)(WAITING_PREFIX, 0), { kind });
      void message.add(outcome.waitingText);
      message.close();
    }
    return this.output.items;
  }

  /** In place of all that the run would have written. */
  finishWith(outcome: RunOutcome, item: JsonObject): JsonObject[] {
    this.run = outcome;
    this.begin();
    this.output.open(item);
    this.output.close();
    return this.output.items;
  }

  reply(response: ResponseObject): void {
    if (!this.request.model.stream) return this.exchange.sendJson(response);
    this.exchange.events.end(this.output.event(`response.${response.status}`, { response }));
  }

  private begin(): void {
    this.begun = true;
    if (!this.request.model.stream) return;
    const response = startedResponse(this.request, this.run);
    this.exchange.errors = { ...openAiErrors, event: (error) => this.failure(response, error) };
    void this.output.send('response.created', { response });
    void this.output.send('response.in_progress', { response });
  }

  private listTools(): void {
    const { output, run } = this;
    const labels = new Set([...this.request.tools.sources.map(({ label }) => label), ...run.labels]);
    [...labels].forEach((label, index) => {
      const listed = run.labels.includes(label);
      output.open({
        id: itemIds(this.run.runId, 0)('mcpl', index),
        type: 'mcp_list_tools',
        server_label: label,
        tools: [],
      });
      void output.tell('mcp_list_tools.in_progress');
      void output.tell(`mcp_list_tools.${listed ? 'completed' : 'failed'}`);
      output.close({
        tools: run.tools.filter((tool) => tool.label === label).map(listedTool),
        error: listed ? undefined : `Error retrieving tool list from MCP server: '${label}'. See 'toolgate.warnings'.`,
      });
    });
  }

  private speech(): SpokenItems {
    if (this.spoken) return this.spoken;
    this.underWay();
    const { model, tools } = this.request;
    const withholds =
      model.settings.responseFormat !== undefined && this.run.tools.length + tools.app.functions.length > 0;
    return (this.spoken = new SpokenItems(this.output, itemIds(this.run.runId, this.step), withholds));
  }

  /** The documented event is flat, but the official clients throw only for one with an `error` inside. */
  private failure(started: ResponseObject, thrown: ToolgateError): string {
    const error = openAiError(thrown);
    const { message, param } = error;
    const code = error.code ?? thrown.code;
    const response = {
      ...started,
      status: 'failed',
      store: false,
      error: { code, message },
      output: this.output.items,
    };
    return (
      this.output.event('error', { code, message, param, error }) + this.output.event('response.failed', { response })
    );
  }
}

/** What a tool lacks is left out, since clients that check the list refuse a null. */
function listedTool({ tool, listed, definition }: OfferedTool): JsonObject {
  return {
    name: tool,
    description: listed.description ?? undefined,
    input_schema: definition.parameters,
    annotations: listed.annotations ?? undefined,
  };
}
