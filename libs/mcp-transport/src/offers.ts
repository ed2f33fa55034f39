import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

export const LIST_KINDS = ['tools', 'prompts', 'resources'] as const;
export type ListKind = (typeof LIST_KINDS)[number];

/** What a server's handshake says that it has. */
export interface Offers {
  readonly lists: readonly ListKind[];
  /** The lists whose changes it announces. */
  readonly announces: readonly ListKind[];
  /** Whether it takes subscriptions to resources. */
  readonly updates: boolean;
}

export function readOffers(capabilities: Json | undefined): Offers {
  const declared: JsonObject = isJsonObject(capabilities) ? capabilities : {};
  const has = (kind: ListKind, feature: string): boolean => {
    const features = declared[kind];
    return isJsonObject(features) && features[feature] === true;
  };
  return {
    lists: LIST_KINDS.filter((kind) => declared[kind] !== undefined),
    announces: LIST_KINDS.filter((kind) => has(kind, 'listChanged')),
    updates: has('resources', 'subscribe'),
  };
}
