import type { Json } from '@toolgate/exact-json';
import type { HttpExchange } from '../../http/http-exchange';
import { capabilityRequired, takesTasks, TASKS_EXTENSION } from './client-capabilities';
import { ItemRequests } from './item-requests';
import type { Listeners } from './listeners';
import type { Accepted } from './media-types';
import type { Message } from './read-message';
import type { Tasks } from './tasks';
import type { ToolRequest, ToolResult } from './tool-request';

/** A message that the SDK has found sound for its revision. */
export interface Handled {
  readonly request: ToolRequest;
  readonly exchange: HttpExchange;
  readonly message: Message;
  readonly legacy: boolean;
  readonly stream: Accepted['stream'];
  readonly listeners: Listeners;
}

const items = ({ request, message, legacy, stream }: Handled): ItemRequests =>
  new ItemRequests(request, message, legacy, stream);

function tasks({ request, message }: Handled): Tasks {
  if (!takesTasks(message)) throw capabilityRequired({ extensions: { [TASKS_EXTENSION]: {} } });
  return request.tasks();
}

/** By method, what fills in the SDK's empty result. Each counts as a request against the limits. */
export const HANDLERS = new Map<Json | undefined, (handled: Handled) => Promise<ToolResult | void>>([
  ['tools/list', ({ request }) => request.list()],
  ['tools/call', ({ request, message, legacy, stream }) => request.call(message, legacy, stream)],
  ['tasks/get', (handled) => tasks(handled).get(handled.message.params)],
  ['tasks/update', (handled) => tasks(handled).update(handled.message.params)],
  ['tasks/cancel', (handled) => tasks(handled).cancel(handled.message.params)],
  ['prompts/list', (handled) => items(handled).list('prompts/list')],
  ['prompts/get', (handled) => items(handled).getPrompt()],
  ['resources/list', (handled) => items(handled).list('resources/list')],
  ['resources/templates/list', (handled) => items(handled).list('resources/templates/list')],
  ['resources/read', (handled) => items(handled).read()],
  ['completion/complete', (handled) => items(handled).complete()],
  [
    'resources/subscribe',
    (handled) => {
      const { listeners, request, exchange, message } = handled;
      return listeners.subscribe(request, exchange, items(handled), message.params.uri as string);
    },
  ],
  [
    'resources/unsubscribe',
    ({ listeners, request, exchange, message }) =>
      listeners.unsubscribe(request, exchange, message.params.uri as string),
  ],
]);
