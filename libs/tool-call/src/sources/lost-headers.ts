import type { LoadedSource } from './loaded-source';

/** A warning for each header of the request that the source is not sent, since it has one of its own. */
export function lostHeaders({ request, source }: LoadedSource): string[] {
  if (!request.headers || !source) return [];
  const stored = new Set(Object.keys(source.headers).map((name) => name.toLowerCase()));
  return Object.keys(request.headers).flatMap((given) => {
    const name = given.toLowerCase();
    const byOAuth = source.oauth && name === 'authorization';
    if (!byOAuth && !stored.has(name)) return [];
    const winner = byOAuth ? 'its OAuth token' : 'its stored header';
    return `MCP server '${request.label}' is not sent the request's '${name}', since ${winner} takes that place.`;
  });
}
