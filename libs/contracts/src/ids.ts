import { customAlphabet } from 'nanoid';

export const ID_LENGTH = 22;

const randomPart = customAlphabet('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', ID_LENGTH);

/** An unguessable id (131 random bits), such as `run_4fQ…`. */
export function newId(prefix: string): string {
  return `${prefix}_${randomPart()}`;
}
