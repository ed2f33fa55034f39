import type { ProviderPolicy } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import { ProviderError, refusesToolType, statelessFields } from '@toolgate/providers';
import { sumFacts } from '@toolgate/tool-call';
import type { Relay } from '../../../http/relay';
import type { OpenedRequest } from '../opened-request';
import { parseResponseRequest } from '../response-request';
import type { StoredResponse } from '../stored/response-records';
import { keepAnswer } from './keep-answer';
import { relayedBody } from './relayed-body';

const REFUSED_HINT = /unsupported_(parameter|value)|encrypted.content/i;

/**
 * Relays a request for a response, unless it needs a run. False too, with nothing answered, if the provider refuses a
 * hint or a type of tool, which a run can do without.
 */
export async function relayResponse(relay: Relay, opened: OpenedRequest): Promise<boolean> {
  if (!opened.relayTo) return false;
  try {
    await forward(relay, opened, opened.relayTo);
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
function forward(relay: Relay, opened: OpenedRequest, provider: ProviderPolicy): Promise<void> {
  const { exchange, body, envelope, conversation, stored } = opened;
  const { model, previous_response_id = null } = envelope;
  const store = envelope.store ?? true;
  const keep = store ? (response: StoredResponse) => stored.keep(conversation, sumFacts([]), response) : undefined;
  const echoed = { store, previous_response_id };
  const beta = exchange.header('openai-beta');
  return relay.forward(provider, model, exchange, {
    path: '/responses',
    body: relayedBody(opened, store ? statelessFields(model, body.include) : undefined),
    headers: beta ? { 'openai-beta': beta } : undefined,
    rewrite: store || previous_response_id ? (answer) => keepAnswer(answer, echoed, keep) : undefined,
  });
}

/** False, with nothing answered, if the request needs a run or its provider lacks the route, as most but OpenAI do. */
export async function relayRoute(
  relay: Relay,
  opened: OpenedRequest,
  route: 'compact' | 'input_tokens',
): Promise<boolean> {
  const { exchange, envelope, relayTo } = opened;
  if (!relayTo) return false;
  const options = { path: `/responses/${route}`, body: relayedBody(opened) };
  try {
    if (route === 'compact') await relay.forward(relayTo, envelope.model, exchange, options);
    else await relay.pass(relayTo, exchange, options);
    return true;
  } catch (error) {
    const lacksRoute = error instanceof ProviderError && [404, 405, 501].includes(error.status);
    if (lacksRoute && error.body?.code !== 'model_not_found') return false;
    throw error;
  }
}
