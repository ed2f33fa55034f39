import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

/** Claude Code's first system block is a header for Anthropic, with a checksum that changes from request to request. */
export function isAttribution(block: Json): boolean {
  return isJsonObject(block) && typeof block.text === 'string' && /^x-anthropic-[\w-]+:[^\n]*\n?$/.test(block.text);
}

/** What makes two requests the same. */
export function requestIdentity(body: JsonObject): JsonObject {
  const { system, mcp_servers: servers } = body;
  return {
    ...body,
    stream: undefined,
    system: Array.isArray(system) ? system.filter((block) => !isAttribution(block)) : system,
    mcp_servers: Array.isArray(servers)
      ? servers.filter(isJsonObject).map(({ authorization_token, ...server }) => server)
      : undefined,
  };
}
