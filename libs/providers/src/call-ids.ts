import { nanoid } from 'nanoid';

/** Hands out the ids of one turn's calls: the provider's own, unless it is missing or already taken. */
export function callIds(): (written: unknown) => string {
  const taken = new Set<string>();
  return (written) => {
    const id = typeof written === 'string' && written !== '' && !taken.has(written) ? written : `call_${nanoid()}`;
    taken.add(id);
    return id;
  };
}
