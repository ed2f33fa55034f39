import { hash } from 'node:crypto';

const MAX_LENGTH = 64;

/** A name that every provider takes, as near to `name` as it can be, and not one that is `taken`. */
export function acceptedName(name: string, taken: (candidate: string) => boolean): string {
  const plain = name.replace(/\W/g, '_').replace(/^(?=\d|$)/, '_');
  let candidate = plain;
  for (let n = 0; candidate.length > MAX_LENGTH || taken(candidate); n++) {
    candidate = `${plain.slice(0, MAX_LENGTH - 9)}_${hash('sha256', `${n}:${name}`).slice(0, 8)}`;
  }
  return candidate;
}
