/** Why one server cannot be imported. The others still can. */
export class EntryError extends Error {
  override readonly name = 'EntryError';
}
