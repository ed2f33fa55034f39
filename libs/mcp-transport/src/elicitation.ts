import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

export const ELICITATION_MODES = ['form', 'url'] as const;
export type ElicitationMode = (typeof ELICITATION_MODES)[number];

/** The ways in which a caller's user can be asked, in the order of `ELICITATION_MODES`. Never empty. */
export type Elicitation = readonly ElicitationMode[];

/** The modes among `names`, or undefined if there is none. */
export function elicitationOf(names: readonly string[]): Elicitation | undefined {
  const modes = ELICITATION_MODES.filter((mode) => names.includes(mode));
  return modes.length > 0 ? modes : undefined;
}

/** What a client's capabilities declare. One that names no mode takes forms. */
export function declaredElicitation(capabilities: Json | undefined): Elicitation | undefined {
  const declared = isJsonObject(capabilities) ? capabilities['elicitation'] : undefined;
  return isJsonObject(declared) ? (elicitationOf(Object.keys(declared)) ?? ['form']) : undefined;
}

/** Some servers name a tool's MCP App only to a client that declares this. */
const EXTENSIONS = { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } };

export function capabilitiesFor(modes: Elicitation | undefined): JsonObject {
  return { extensions: EXTENSIONS, ...(modes && { elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])) }) };
}

/** The mode that the params of `elicitation/create` ask for. */
export function modeOf(params: Json | undefined): ElicitationMode {
  return isJsonObject(params) && params['mode'] === 'url' ? 'url' : 'form';
}
