import { INVALID_REQUEST } from '@modelcontextprotocol/server';
import { newId, type ToolgateError } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { nameTools } from '@toolgate/naming';
import { RpcError } from './rpc-errors';

const CONNECT_TOOL = 'toolgate_connect';
const INPUT_KEY = 'connect';
const URL_ELICITATION_REQUIRED = -32042;
const FIRST_REVISION_WITH_URLS = '2025-11-25';

/** The name of the tool that stands in for those of a source which the user has not connected. */
export function connectToolName(label: string, unprefixed: boolean): string {
  return unprefixed ? CONNECT_TOOL : (nameTools([{ label, tool: CONNECT_TOOL }])[0] as string);
}

/** It holds no link, since clients keep a list for longer than a link lasts. */
export function connectTool(label: string, unprefixed: boolean): JsonObject {
  return {
    name: connectToolName(label, unprefixed),
    title: `Connect ${label}`,
    description: `The tools of '${label}' are missing because the user has not connected their account. Call this for a link to give the user.`,
    inputSchema: { type: 'object', properties: {} },
    annotations: { readOnlyHint: true },
  };
}

export function connectedResult(label: string): JsonObject {
  const text = `'${label}' is connected. Its tools appear when the client lists tools again, or reconnects.`;
  return { content: [{ type: 'text', text }], isError: false };
}

/** What the user answered to the elicitation, if this call repeats one that was met with it. */
export function elicitedAction({ inputResponses }: JsonObject): Json | undefined {
  return member(member(inputResponses, INPUT_KEY), 'action');
}

/**
 * Answers a call for which the user has to connect: by a URL elicitation in the form of the client's revision, or else
 * by a failed result. Each carries the link in its text too.
 */
export function askToConnect(
  { message, connectUrl: url = '' }: ToolgateError,
  params: JsonObject,
  { legacy, revision = '', isTool }: { legacy: boolean; revision: string | undefined; isTool: boolean },
): JsonObject {
  const elicitation = { mode: 'url', url, message: 'Connect your account, so that this tool can act as you.' };
  // With no session, nothing tells whether a client of that revision can elicit. One that cannot shows the message.
  if (legacy && revision >= FIRST_REVISION_WITH_URLS) {
    const elicitations = [{ ...elicitation, elicitationId: newId('elicit') }];
    throw new RpcError(URL_ELICITATION_REQUIRED, message, 200, {
      code: 'oauth_required',
      connect_url: url,
      elicitations,
    });
  }
  const capabilities = member(params._meta, 'io.modelcontextprotocol/clientCapabilities');
  const opensUrls = !legacy && member(member(capabilities, 'elicitation'), 'url') !== undefined;
  if (opensUrls && elicitedAction(params) === undefined) {
    const inputRequests = { [INPUT_KEY]: { method: 'elicitation/create', params: elicitation } };
    return { resultType: 'input_required', inputRequests };
  }
  // Only a tool's result can be a failure.
  if (!isTool) throw new RpcError(INVALID_REQUEST, message, 200, { code: 'oauth_required', connect_url: url });
  return { content: [{ type: 'text', text: message }], isError: true, _meta: { 'toolgate/connect_url': url } };
}

const member = (value: Json | undefined, name: string): Json | undefined =>
  isJsonObject(value) ? value[name] : undefined;
