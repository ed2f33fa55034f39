import type { ProviderPolicy } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import type { HttpExchange } from '../../http/http-exchange';
import type { ApiRequest } from '../shared/runner';
import type { Envelope } from './response-envelope';
import type { ResponseRequest } from './response-request';
import type { Conversation, StoredResponses } from './stored/stored-responses';

/** A request to any of the routes that take a conversation, with the stored items that it refers to. */
export interface OpenedRequest {
  readonly exchange: HttpExchange;
  readonly body: JsonObject;
  readonly envelope: Envelope;
  readonly stored: StoredResponses;
  readonly conversation: Conversation;
  /** The model's provider, if it can be sent the request without a run. */
  readonly relayTo: ProviderPolicy | undefined;
  /** What the engine is asked, once the items that the client dropped are filled in. */
  runOf(request: ResponseRequest): Promise<ApiRequest>;
}
