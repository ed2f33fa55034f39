import { Inject, Injectable } from '@nestjs/common';
import { parseInput, ToolgateError, type RunScope, type RunStore } from '@toolgate/contracts';
import { scopeOf } from '@toolgate/tool-call';
import { z } from 'zod';
import { Authenticator } from '../../auth/authenticator';
import { callContext } from '../../auth/call-context';
import { lookupScope } from '../../auth/lookup-scope';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import { RUN_STORE } from '../../policy-link/policy-link';
import { Runner } from '../shared/runner';
import { finishedResponse } from './output/response-object';
import { ResponseWriter } from './output/response-writer';
import { parseResponseRequest } from './response-request';
import { API_NAME, responseRun } from './response-run';
import { readRecord, StoredResponses, type ResponseRecord } from './stored-responses';

const NOT_STORED = "This response could not be stored. Continue with its items, not with 'previous_response_id'.";

const querySchema = z.object({
  user: z.string().max(512).optional(),
  stream: z.literal('false', 'a stored response is not streamed again').optional(),
});

@Injectable()
export class ResponsesService {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(RUN_STORE) private readonly store: RunStore,
    private readonly authenticator: Authenticator,
    private readonly admission: Admission,
    private readonly runner: Runner,
  ) {}

  create(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const { TOOLGATE_MAX_BODY_BYTES: maxBytes, TOOLGATE_MAX_CALLS_PER_ROUND: maxAnswers } = this.settings;
      const request = parseResponseRequest(exchange.readJson());
      const scope = this.scope(exchange, callContext(exchange, API_NAME, request.asserted));
      const stored = new StoredResponses(this.store, scope, maxBytes);
      const conversation = await stored.conversation(request.given.previous_response_id, request.input);

      const writer = new ResponseWriter(exchange, request);
      const outcome = await this.runner.run(exchange, responseRun(request, conversation, maxAnswers), writer);
      const output = writer.finish(outcome);
      const response = finishedResponse(request, outcome, output);
      // Stored first, so that the next request finds it on any replica.
      if (!response.store || (await stored.keep(conversation, outcome, response))) return writer.reply(response);
      const warnings = [...outcome.warnings, NOT_STORED];
      writer.reply({ ...finishedResponse(request, { ...outcome, warnings }, output), store: false });
    });
  }

  async retrieve(exchange: HttpExchange, id: string, query: unknown): Promise<void> {
    exchange.sendJson((await this.find(exchange, id, query)).response);
  }

  async delete(exchange: HttpExchange, id: string, query: unknown): Promise<void> {
    const scope = this.scope(exchange, await this.find(exchange, id, query));
    await this.store.keepResponse({ scope, id, text: null });
    exchange.sendJson({ id, object: 'response.deleted', deleted: true });
  }

  private scope({ policy }: HttpExchange, { user }: { user: string | null }): RunScope {
    return scopeOf(this.authenticator.principal(policy, user));
  }

  private async find({ policy }: HttpExchange, id: string, query: unknown): Promise<ResponseRecord> {
    const { user } = parseInput(querySchema, query);
    const scope = lookupScope(policy, () => user);
    const text = await this.store.response({ scope, id });
    if (text === null) throw new ToolgateError('not_found', 'No response with this id is stored for this key.');
    return readRecord(text);
  }
}
