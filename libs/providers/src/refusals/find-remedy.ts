import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import { ProviderError } from '../provider-error';
import { fieldRemedy } from './field-remedy';
import { messageRemedy } from './message-remedy';
import type { Refusal, Remedy } from './remedy';
import { schemaRemedy } from './schema-remedy';
import { toolRemedy } from './tool-remedy';

/** OpenRouter answers 404 for content that no endpoint takes, and llama.cpp 500 when a chat template raises. */
const REFUSING = new Set([400, 404, 413, 422, 500]);
const NO_RESPONSES_API =
  /api\.responses|responses api.{0,80}(not|only)|not supported.{0,60}responses|api.version|operation is unsupported|OperationNotSupported|model (is )?not supported/i;

/** What to change so that the provider takes a round that it refused, if its words show that. */
export function findRemedy(error: unknown, round: Omit<Refusal, 'said'>): Remedy | undefined {
  const { terms, sender } = round;
  const viaChat = { change: { profile: { ...terms.profile, responses: 'none' } } } as const;
  if (!(error instanceof ProviderError)) {
    // The conversation holds something that only Chat Completions can carry.
    return sender.rerouted && error instanceof ToolgateError && error.status === 400 ? viaChat : undefined;
  }
  const { status, message, param, body } = error;
  // OpenRouter keeps the words of the provider behind it in `metadata.raw`.
  const raw = isJsonObject(body?.metadata) ? body.metadata.raw : undefined;
  const said = [message, param, body?.code, raw]
    .flatMap((text) => (typeof text === 'string' ? [text.slice(0, 4000).replaceAll('\n', ' ')] : []))
    .join(' ');

  if (sender.rerouted && ([404, 405].includes(status) || (status < 404 && NO_RESPONSES_API.test(said)))) {
    return { lesson: { responses: 'none' } };
  }
  if (!REFUSING.has(status)) return undefined;
  if (!sender.rerouted && /(use|only supported in) (the )?\/?v1\/responses/i.test(said)) {
    return { lesson: { responses: /tools/i.test(said) ? 'with-tools' : 'all' } };
  }
  const refusal = { ...round, said };
  return toolRemedy(refusal) ?? messageRemedy(refusal) ?? schemaRemedy(refusal) ?? fieldRemedy(refusal);
}
