import { ID_LENGTH } from '@toolgate/contracts';

/** Where an output item was made. Step 0 is before the first round. */
export interface ItemPlace {
  /** The kind of item, or the id of an approval. */
  readonly prefix: string;
  readonly runId: string;
  readonly step: number;
  /** Of a call: its place among the calls of its step. */
  readonly index: number;
  /** The provider's id for a call. Its cache and its signed thinking hold only while the history keeps it. */
  readonly callId?: string;
}

/** The ids of one step's items. */
export type ItemIds = (prefix: string, index: number, callId?: string) => string;

/** Marks the message that says that a run waits, which the model never wrote. */
export const WAITING_PREFIX = 'msgw';

const RANDOM = `[0-9A-Za-z]{${ID_LENGTH}}`;
const CALL_ID = /^[\w.:-]{1,128}$/;
const ITEM_ID = new RegExp(`^([a-z]+(?:_${RANDOM})?)_(${RANDOM})_(\\d{1,5})_(\\d{1,5})(?:_(.+))?$`);

/** OpenAI's own, where they are not the initials of the type's words. Clients tell some items apart by them. */
const PREFIXES = new Map<unknown, string>([
  ['message', 'msg'],
  ['reasoning', 'rs'],
  ['compaction', 'cmp'],
  ['web_search_call', 'ws'],
  ['file_search_call', 'fs'],
  ['image_generation_call', 'ig'],
  ['code_interpreter_call', 'ci'],
  ['local_shell_call', 'lsh'],
  ['shell_call', 'sh'],
  ['computer_call', 'cu'],
]);

export function prefixOf({ type }: { type?: unknown }): string {
  return (
    PREFIXES.get(type) ??
    String(type)
      .match(/(?<![a-z])[a-z]/g)
      ?.join('') ??
    'item'
  );
}

export function responseId(runId: string): string {
  return `resp_${runId.slice(-ID_LENGTH)}`;
}

/** The same for every replay of a run. An id leads back to its stored item, and to the round that it was part of. */
export function itemIds(runId: string, step: number): ItemIds {
  return (prefix, index, callId = '') =>
    `${prefix}_${runId.slice(-ID_LENGTH)}_${step}_${index}${CALL_ID.test(callId) ? `_${callId}` : ''}`;
}

export function readItemId(id: unknown): ItemPlace | undefined {
  const [, prefix, run, step, index, callId] = (typeof id === 'string' && ITEM_ID.exec(id)) || [];
  if (prefix === undefined) return undefined;
  return { prefix, runId: `run_${run}`, step: Number(step), index: Number(index), callId };
}
