/** What a source's `WWW-Authenticate` header says. */
export interface Challenge {
  /** As written, so perhaps relative. Where layers of a server have each added one, the last comes first. */
  resourceMetadata: string[];
  scope: string | undefined;
  error: string | undefined;
}

const PARAMETER = /(?<![\w-])([\w-]+) *= *(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))/g;

export function parseChallenge(header: string | null): Challenge {
  const [bearer = ''] = /\bBearer\b[\x20-\x7e]*/i.exec(header?.slice(0, 8192) ?? '') ?? [];
  const found = [...bearer.matchAll(PARAMETER)];
  const valuesOf = (name: string): string[] =>
    found
      .filter(([, key]) => key?.toLowerCase() === name)
      .map(([, , quoted, bare = '']) => quoted?.replace(/\\(.)/g, '$1') ?? bare)
      .filter(Boolean);
  return {
    resourceMetadata: valuesOf('resource_metadata').reverse().slice(0, 2),
    scope: valuesOf('scope')[0]?.slice(0, 1024),
    error: valuesOf('error')[0],
  };
}
