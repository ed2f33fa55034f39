import { invalidField, isReservedMetaName, parseInput } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import type { CallContext, Policy } from '@toolgate/tool-call';
import { z } from 'zod';
import type { RequestHeaders } from './authenticator';

const MAX_METADATA_PAIRS = 64;

const name = z.string().max(512).nullish();
export const assertedSchema = z.object({
  user: name,
  safety_identifier: name,
  metadata: z.record(z.string().max(128), z.string().max(4096)).nullish(),
  'x-toolgate-conversation': name,
  'x-toolgate-call-source': name,
});

/** The fields of a body that say who acts, not yet checked. */
export interface Assertions {
  user?: unknown;
  safety_identifier?: unknown;
  metadata?: unknown;
}

/** What the app asserts, with a verified user and whatever its key fixes put in its place. `api` is the default call source. */
export function callContext(
  request: RequestHeaders & { readonly policy: Policy },
  api: string,
  { user, safety_identifier, metadata }: Assertions,
): CallContext {
  const names = isJsonObject(metadata) ? Object.keys(metadata) : [];
  if (names.length > MAX_METADATA_PAIRS) throw invalidField('metadata', `at most ${MAX_METADATA_PAIRS} pairs`);
  const reserved = names.find(isReservedMetaName);
  if (reserved !== undefined) throw invalidField('metadata', `the name '${reserved.slice(0, 128)}' is reserved`);

  const asserted = parseInput(assertedSchema, {
    user,
    safety_identifier,
    metadata,
    'x-toolgate-conversation': request.header('x-toolgate-conversation'),
    'x-toolgate-call-source': request.header('x-toolgate-call-source'),
  });
  const fixed = request.policy.key.context;
  return {
    user: actingUser(request.policy, asserted),
    callSource: fixed.call_source ?? asserted['x-toolgate-call-source'] ?? api,
    conversation: fixed.conversation ?? asserted['x-toolgate-conversation'] ?? null,
    metadata: { ...asserted.metadata, ...fixed.metadata },
  };
}

/** The verified user, or else the one that the key fixes, or else the one that the app asserts. */
export function actingUser({ identity, key }: Policy, { user, safety_identifier }: Assertions): string | null {
  const asserted = user || safety_identifier;
  return identity?.user ?? key.context.user ?? (typeof asserted === 'string' && asserted ? asserted : null);
}
