import { customAlphabet } from 'nanoid';

export const ID_LENGTH = 22;
/** Of an id from `newDatedId`, how many characters after the prefix are its time. */
export const ID_TIME_LENGTH = 6;

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const randomPart = customAlphabet(DIGITS, ID_LENGTH);

/** An unguessable id (131 random bits), such as `key_4fQ…`. */
export function newId(prefix: string): string {
  return `${prefix}_${randomPart()}`;
}

/**
 * An id of the same form that begins with the time in seconds, and has 95 random bits. It is for what every turn stores:
 * such ids lie together in an index, where random ones would each need a page of their own read and logged.
 */
export function newDatedId(prefix: string, ms = Date.now()): string {
  let time = '';
  for (let rest = ms / 1000; time.length < ID_TIME_LENGTH; rest /= DIGITS.length) {
    time = DIGITS.charAt(rest % DIGITS.length) + time;
  }
  return `${prefix}_${time}${randomPart(ID_LENGTH - ID_TIME_LENGTH)}`;
}
