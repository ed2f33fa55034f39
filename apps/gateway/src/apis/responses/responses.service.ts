import { Inject, Injectable } from '@nestjs/common';
import { parseInput, ToolgateError, type RunScope } from '@toolgate/contracts';
import { scopeOf } from '@toolgate/tool-call';
import { z } from 'zod';
import type { Services } from '../../app/open-services';
import { principalOf } from '../../auth/authenticator';
import { callContext } from '../../auth/call-context';
import type { HttpExchange } from '../../http/http-exchange';
import { OpenRequests } from '../../http/open-requests';
import type { Settings } from '../../platform/settings';
import { SERVICES, SETTINGS } from '../../platform/tokens';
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
    @Inject(SERVICES) private readonly services: Services,
    private readonly traffic: OpenRequests,
    private readonly runner: Runner,
  ) {}

  create(exchange: HttpExchange): Promise<void> {
    return this.traffic.admit(exchange, async () => {
      const { TOOLGATE_MAX_BODY_BYTES: maxBytes, TOOLGATE_MAX_CALLS_PER_ROUND: maxAnswers } = this.settings;
      const request = parseResponseRequest(exchange.readJson());
      const scope = this.scope(exchange, callContext(exchange, API_NAME, request.asserted));
      const stored = new StoredResponses(this.services.plane.runs, scope, maxBytes);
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
    await this.services.plane.runs.keepResponse({ scope, id, text: null });
    exchange.sendJson({ id, object: 'response.deleted', deleted: true });
  }

  private scope({ policy }: HttpExchange, { user }: { user: string | null }): RunScope {
    return scopeOf(principalOf(this.services.snapshots, policy, user));
  }

  /** The official clients name no user here, so an app finds the responses of all its users, unless its key fixes one. */
  private async find({ policy: { snapshot, key } }: HttpExchange, id: string, query: unknown): Promise<ResponseRecord> {
    const { user } = parseInput(querySchema, query);
    const scope = { tenant: snapshot.tenant, key: key.name, user: key.context.user ?? user };
    const text = await this.services.plane.runs.response({ scope, id });
    if (text === null) throw new ToolgateError('not_found', 'No response with this id is stored for this key.');
    return readRecord(text);
  }
}
