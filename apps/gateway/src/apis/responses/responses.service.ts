import { Inject, Injectable } from '@nestjs/common';
import type { RunStore } from '@toolgate/contracts';
import { estimateTokens, findProvider, pickProvider } from '@toolgate/providers';
import { scopeOf } from '@toolgate/tool-call';
import { Authenticator } from '../../auth/authenticator';
import { callContext } from '../../auth/call-context';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { Relay } from '../../http/relay';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import { RUN_STORE } from '../../policy-link/policy-link';
import { Runner, type ApiRequest } from '../shared/runner';
import { compactedResponse, compactionItem } from './compaction/compacted-response';
import { isTrigger, summarise } from './compaction/summarise';
import { recallHistory } from './input/recall-history';
import type { OpenedRequest } from './opened-request';
import { finishedResponse } from './output/response-object';
import { ResponseWriter } from './output/response-writer';
import { needsRun } from './relay/needs-run';
import { relayCompaction, relayCount, relayResponse } from './relay/relay-request';
import { parseEnvelope } from './response-envelope';
import { assertionsOf, parseResponseRequest, type ResponseRequest } from './response-request';
import { API_NAME, responseRun } from './response-run';
import { StoredResponses } from './stored/stored-responses';

const NOT_STORED = "This response could not be stored. Continue with its items, not with 'previous_response_id'.";

/** The routes that take a conversation. */
@Injectable()
export class ResponsesService {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(RUN_STORE) private readonly store: RunStore,
    private readonly authenticator: Authenticator,
    private readonly admission: Admission,
    private readonly relay: Relay,
    private readonly runner: Runner,
  ) {}

  create(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const opened = await this.open(exchange);
      const run = (): Promise<void> => this.run(opened);
      if (!(await relayResponse(this.relay, opened, run))) await run();
    });
  }

  compact(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const opened = await this.open(exchange);
      const run = async (): Promise<void> =>
        exchange.sendJson(compactedResponse(opened.conversation, await summarise(this.runner, opened)));
      if (!(await relayCompaction(this.relay, opened, run))) await run();
    });
  }

  countTokens(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const opened = await this.open(exchange);
      if (await relayCount(this.relay, opened)) return;
      pickProvider(exchange.policy, opened.envelope.model);
      const run = await opened.runOf(parseResponseRequest(opened.body, opened.conversation));
      const { tools, input } = await this.runner.firstRound(exchange, run);
      const count = estimateTokens(
        input.turns,
        tools.filter(({ hosted }) => !hosted),
      );
      exchange.sendJson({ object: 'response.input_tokens', input_tokens: count });
    });
  }

  private async run(opened: OpenedRequest): Promise<void> {
    const { exchange } = opened;
    const conversation = {
      ...opened.conversation,
      input: opened.conversation.input.filter((item) => !isTrigger(item)),
    };
    const compacts = conversation.input.length < opened.conversation.input.length;
    const request = parseResponseRequest(opened.body, conversation);
    const writer = new ResponseWriter(exchange, request);
    const outcome = compacts
      ? await summarise(this.runner, opened)
      : await this.runner.run(exchange, await opened.runOf(request), writer);
    const output = compacts ? writer.finishWith(outcome, compactionItem(outcome)) : writer.finish(outcome);
    const response = finishedResponse(request, outcome, output);
    // Stored first, so that the next request finds it on any replica.
    if (!response.store || (await opened.stored.keep(conversation, outcome.facts, response))) {
      return writer.reply(response);
    }
    const warnings = [...outcome.warnings, NOT_STORED];
    writer.reply({ ...finishedResponse(request, { ...outcome, warnings }, output), store: false });
  }

  private async open(exchange: HttpExchange): Promise<OpenedRequest> {
    const { store, settings } = this;
    const body = exchange.readJson();
    const envelope = parseEnvelope(body);
    const { user } = callContext(exchange, API_NAME, assertionsOf(body));
    const scope = scopeOf(this.authenticator.principal(exchange.policy, user));
    const stored = new StoredResponses(store, scope, settings.TOOLGATE_MAX_BODY_BYTES);
    const conversation = await stored.conversation(envelope);
    // A finished run is replayed even if its model is gone, so an unknown one is for the engine to refuse.
    const provider = findProvider(exchange.policy, envelope.model);
    const relays = provider?.kind === 'openai-responses' && !needsRun(exchange, envelope, conversation);

    async function runOf(request: ResponseRequest): Promise<ApiRequest> {
      const history = await recallHistory([...request.earlier, ...request.input], { store, scope });
      return responseRun(request, history, conversation.facts, settings.TOOLGATE_MAX_CALLS_PER_ROUND);
    }
    return { exchange, body, envelope, stored, conversation, relayTo: relays ? provider : undefined, runOf };
  }
}
