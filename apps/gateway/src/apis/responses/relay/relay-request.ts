import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { ProviderError, refusesToolType, statelessFields } from '@toolgate/providers';
import { sumFacts } from '@toolgate/tool-call';
import type { Relay, RelayOptions } from '../../../http/relay';
import type { OpenedRequest } from '../opened-request';
import { assertionsOf, parseResponseRequest } from '../response-request';
import type { StoredResponse } from '../stored/response-records';
import { keepAnswer } from './keep-answer';
import { relayedBody } from './relayed-body';

const REFUSED_HINT = /unsupported_(parameter|value)|encrypted.content/i;

type RunInstead = RelayOptions['runInstead'];

/**
 * Relays a request for a response, unless it needs a run. False too, with nothing answered, if the provider refuses a
 * hint or a type of tool, which a run can do without.
 */
export async function relayResponse(relay: Relay, opened: OpenedRequest, runInstead: RunInstead): Promise<boolean> {
  if (!opened.relayTo) return false;
  try {
    await forward(relay, opened, runInstead);
    return true;
  } catch (error) {
    if (!(error instanceof ProviderError) || ![400, 422].includes(error.status)) throw error;
    const said = stringifyJson([error.message, error.param, error.body?.code]);
    if ((REFUSED_HINT.test(said) || refusesToolType(said)) && suitsRun(opened)) return false;
    throw error;
  }
}

function suitsRun({ body, conversation }: OpenedRequest): boolean {
  try {
    parseResponseRequest(body, conversation);
    return true;
  } catch {
    return false;
  }
}

/** The gateway stores the response, and the provider does not. */
function forward(relay: Relay, opened: OpenedRequest, runInstead: RunInstead): Promise<void> {
  const { exchange, body, envelope, conversation, stored } = opened;
  const { model, previous_response_id = null } = envelope;
  const store = envelope.store ?? true;
  const keep = store ? (response: StoredResponse) => stored.keep(conversation, sumFacts([]), response) : undefined;
  const echoed = { store, previous_response_id };
  const beta = exchange.header('openai-beta');
  return relay.forward(exchange, {
    ...relayed(opened, store ? statelessFields(model, body.include) : undefined),
    path: '/responses',
    runInstead,
    headers: beta ? { 'openai-beta': beta } : undefined,
    rewrite: store || previous_response_id ? (answer) => keepAnswer(answer, echoed, keep) : undefined,
  });
}

export async function relayCompaction(relay: Relay, opened: OpenedRequest, runInstead: RunInstead): Promise<boolean> {
  if (!opened.relayTo) return false;
  return hasRoute(relay.forward(opened.exchange, { ...relayed(opened), path: '/responses/compact', runInstead }));
}

export async function relayCount(relay: Relay, opened: OpenedRequest): Promise<boolean> {
  if (!opened.relayTo) return false;
  const changed = relayedBody(opened);
  const body = changed && Buffer.from(stringifyJson(changed));
  return hasRoute(relay.count(opened.relayTo, opened.exchange, { path: '/responses/input_tokens', body }));
}

/** False, with nothing answered, if the provider lacks the route, as most but OpenAI do. */
async function hasRoute(relaying: Promise<void>): Promise<boolean> {
  try {
    await relaying;
    return true;
  } catch (error) {
    const lacksRoute = error instanceof ProviderError && [404, 405, 501].includes(error.status);
    if (lacksRoute && error.body?.code !== 'model_not_found') return false;
    throw error;
  }
}

function relayed(opened: OpenedRequest, changes?: JsonObject): RelayOptions {
  const { exchange, body, envelope } = opened;
  const changed = relayedBody(opened, changes);
  return {
    model: envelope.model,
    body: changed ?? body,
    bytes: changed ? undefined : exchange.bytes,
    asserted: assertionsOf(body),
  };
}
