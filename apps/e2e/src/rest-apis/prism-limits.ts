/** The limit of Prism's that explains its objections to a request for this plan. Null if none does. */
export function prismLimit(objections: string[], plan: any): string | null {
  const all = (pattern: RegExp) => objections.every((objection) => pattern.test(objection));
  if (all(/^Prism crashed/)) return 'it throws on some styles, and on a list header that is left out';
  if (all(/No supported content types/)) return "it takes no body where Swagger's `consumes` is missing";
  if (all(/header parameter .*\.\d+ must be object$/)) return 'it cannot read a list of objects from a header';
  if (plan.body?.kind === 'multipart' && all(/body property .* must be (array|object)$|^Reserved characters/)) {
    return 'it reads each part of a multipart body as one URL-encoded string';
  }
  const overlaps = objections.some((objection) => objection.includes('exactly one schema in oneOf'));
  return overlaps ? 'it wants exactly one branch of a oneOf to fit, where the branches overlap' : null;
}
