import { CLIENT_CAPABILITIES_META_KEY } from '@modelcontextprotocol/server';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { declaredElicitation, type Elicitation } from '@toolgate/mcp-transport';
import type { CallState } from '@toolgate/tool-call';
import type { HttpExchange } from '../../http/http-exchange';
import type { Message } from './read-message';
import { RpcError } from './rpc-errors';
import { sessionElicitation } from './session-id';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
const CAPABILITY_REQUIRED = -32021;

/** How the client's user can be asked. A client with a handshake says so once, and its session id remembers that. */
export function clientElicitation(exchange: HttpExchange, message: Message, legacy: boolean): Elicitation | undefined {
  if (!legacy) return declaredElicitation(capabilitiesIn(message));
  const isHandshake = message.envelope.method === 'initialize';
  return isHandshake ? declaredElicitation(message.params.capabilities) : sessionElicitation(exchange);
}

export function takesTasks(message: Message): boolean {
  const { extensions } = capabilitiesIn(message);
  return isJsonObject(extensions) && isJsonObject(extensions[TASKS_EXTENSION]);
}

export function capabilityRequired(requiredCapabilities: JsonObject): RpcError {
  const names = Object.keys(requiredCapabilities).join(', ');
  const text = `The request needs a capability that the client has not declared: ${names}.`;
  return new RpcError(CAPABILITY_REQUIRED, text, 400, { requiredCapabilities });
}

/** Throws if the source turned the call away for a capability that this client, of 2026-07-28, has not declared. */
export function requireCapabilities(state: CallState, message: Message): void {
  if (state.state !== 'settled' || !state.needs) return;
  const declared = capabilitiesIn(message);
  const modes = declaredElicitation(declared) ?? [];
  const lacksMode = declaredElicitation(state.needs)?.some((mode) => !modes.includes(mode));
  if (lacksMode || Object.keys(state.needs).some((name) => !(name in declared))) throw capabilityRequired(state.needs);
}

function capabilitiesIn({ params: { _meta } }: Message): JsonObject {
  const capabilities = isJsonObject(_meta) ? _meta[CLIENT_CAPABILITIES_META_KEY] : undefined;
  return isJsonObject(capabilities) ? capabilities : {};
}
