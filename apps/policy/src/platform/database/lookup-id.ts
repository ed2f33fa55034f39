/** An id from a caller, made safe for a query: text that no id could be, such as a NUL, finds nothing. */
export function lookupId(id: string): string {
  return /^[\w-]{1,200}$/.test(id) ? id : '';
}
