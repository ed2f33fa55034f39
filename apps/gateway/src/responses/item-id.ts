import { ID_LENGTH } from '@toolgate/contracts';

/** Where an output item was made. Step 0 is before the first round; a call's `index` counts its round's calls. */
export interface ItemPlace {
  readonly prefix: string;
  readonly responseId: string;
  readonly step: number;
  readonly index: number;
}

/** Marks the message that says that a run waits, which the model never wrote. */
export const WAITING_PREFIX = 'msg_waiting';

const ITEM_ID = new RegExp(`^(\\w{1,64})_([0-9A-Za-z]{${ID_LENGTH}})_(\\d{1,5})_(\\d{1,5})$`);

export function responseId(runId: string): string {
  return `resp_${runId.slice(-ID_LENGTH)}`;
}

/** The same for every replay of a run. It leads back to the stored item, and to the round that the item was part of. */
export function itemId({ prefix, responseId, step, index }: ItemPlace): string {
  return `${prefix}_${responseId.slice(-ID_LENGTH)}_${step}_${index}`;
}

export function readItemId(id: string | null | undefined): ItemPlace | undefined {
  const [, prefix, run, step, index] = ITEM_ID.exec(id ?? '') ?? [];
  if (prefix === undefined) return undefined;
  return { prefix, responseId: `resp_${run}`, step: Number(step), index: Number(index) };
}
