import { ID_LENGTH } from '@toolgate/contracts';

/** Where an output item was made. Step 0 is before the first round. */
export interface ItemPlace {
  /** The kind of item, or the id of an approval. */
  readonly prefix: string;
  readonly responseId: string;
  readonly step: number;
  /** The provider's id for an MCP call. Its cache and its signed thinking hold only while the history keeps it. */
  readonly callId?: string;
}

/** The ids of one step's items. */
export type ItemIds = (prefix: string, index: number, callId?: string) => string;

/** Marks the message that says that a run waits, which the model never wrote. */
export const WAITING_PREFIX = 'msgw';

const RANDOM = `[0-9A-Za-z]{${ID_LENGTH}}`;
const CALL_ID = /^[\w.:-]{1,128}$/;
const ITEM_ID = new RegExp(`^([a-z]+(?:_${RANDOM})?)_(${RANDOM})_(\\d{1,5})_\\d{1,5}(?:_(.+))?$`);

export function responseId(runId: string): string {
  return `resp_${runId.slice(-ID_LENGTH)}`;
}

/** The same for every replay of a run. An id leads back to its stored item, and to the round that it was part of. */
export function itemIds(runId: string, step: number): ItemIds {
  return (prefix, index, callId = '') =>
    `${prefix}_${runId.slice(-ID_LENGTH)}_${step}_${index}${CALL_ID.test(callId) ? `_${callId}` : ''}`;
}

export function readItemId(id: string | null | undefined): ItemPlace | undefined {
  const [, prefix, run, step, callId] = ITEM_ID.exec(id ?? '') ?? [];
  return prefix === undefined ? undefined : { prefix, responseId: `resp_${run}`, step: Number(step), callId };
}
