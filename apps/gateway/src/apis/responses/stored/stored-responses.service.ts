import { Inject, Injectable } from '@nestjs/common';
import { parseInput, ToolgateError, type RunStore } from '@toolgate/contracts';
import { z } from 'zod';
import { lookupScope } from '../../../auth/lookup-scope';
import type { HttpExchange } from '../../../http/http-exchange';
import type { Settings } from '../../../platform/settings';
import { SETTINGS } from '../../../platform/tokens';
import { RUN_STORE } from '../../../policy-link/policy-link';
import { inputItemsPage, pageSchema } from './input-items';
import { ResponseRecords, type ResponseRecord } from './response-records';
import { StoredResponses } from './stored-responses';

const querySchema = z.object({
  user: z.string().max(512).optional(),
  stream: z.literal('false', 'a stored response is not streamed again').optional(),
});

/** The routes that name a stored response. None of them reaches a provider. */
@Injectable()
export class StoredResponsesService {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(RUN_STORE) private readonly store: RunStore,
  ) {}

  async retrieve(exchange: HttpExchange, id: string, query: unknown): Promise<void> {
    exchange.sendJson((await this.find(exchange, id, query)).record.response);
  }

  async delete(exchange: HttpExchange, id: string, query: unknown): Promise<void> {
    const { records, record } = await this.find(exchange, id, query);
    await records.delete(record);
    exchange.sendJson({ id, object: 'response.deleted', deleted: true });
  }

  async inputItems(exchange: HttpExchange, id: string, query: unknown): Promise<void> {
    const page = parseInput(pageSchema, query);
    const { user } = (await this.find(exchange, id, query)).record;
    const scope = { ...lookupScope(exchange.policy, () => undefined), user };
    const stored = new StoredResponses(this.store, scope, this.settings.TOOLGATE_MAX_BODY_BYTES);
    exchange.sendJson(inputItemsPage((await stored.chain([id])).records, page));
  }

  private async find(
    { policy }: HttpExchange,
    id: string,
    query: unknown,
  ): Promise<{ records: ResponseRecords; record: ResponseRecord }> {
    const { user } = parseInput(querySchema, query);
    const scope = lookupScope(policy, () => user);
    const records = new ResponseRecords(this.store, scope);
    const record = await records.read(id);
    if (!record) throw new ToolgateError('not_found', 'No response with this id is stored for this key.');
    return { records, record };
  }
}
