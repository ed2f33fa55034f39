import { AnnotationsSchema } from '@modelcontextprotocol/sdk/types.js';
import type { FilePart, TextPart } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { AskingCall, CallState } from '@toolgate/tool-call';
import type { ItemAddresses } from './item-addresses';

/** A call's state, as the result of `tools/call`. A client would throw away a result that is not well-formed. */
export function callToolResult(
  state: Exclude<CallState, AskingCall>,
  legacy: boolean,
  addresses: ItemAddresses,
): JsonObject & { _meta: JsonObject } {
  const _meta = { 'toolgate/call': state.summary };
  if (state.state === 'held') {
    const { id } = state.approval;
    const text = `The call has not run: it is waiting for approval ${id}. Once an approver has decided, make the same call again with the same arguments.`;
    return { content: [{ type: 'text', text }], isError: true, _meta: { ..._meta, 'toolgate/approval_id': id } };
  }

  const {
    content,
    structuredContent: data,
    _meta: forApp,
  }: JsonObject = state.toMcp?.() ?? { content: state.content.map(blockOf) };
  return {
    content: (content as JsonObject[]).map((block) =>
      addresses.linked(state.summary.source ?? '', withSoundAnnotations(block)),
    ),
    // Before MCP 2026-07-28, structured content had to be an object.
    structuredContent: legacy && data !== undefined && !isJsonObject(data) ? { result: data } : data,
    isError: state.isError,
    _meta: { ...(forApp as JsonObject | undefined), ..._meta },
  };
}

function withSoundAnnotations(block: JsonObject): JsonObject {
  const sound = block.annotations === undefined || AnnotationsSchema.safeParse(block.annotations).success;
  return sound ? block : { ...block, annotations: undefined };
}

/** Used for the gateway's own messages, and for a result that another request received. */
function blockOf(part: TextPart | FilePart): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const [type] = part.mediaType.split('/');
  return (type === 'image' || type === 'audio') && 'base64' in part.source
    ? { type, data: part.source.base64, mimeType: part.mediaType }
    : { type: 'text', text: `[A file of type ${part.mediaType} is left out.]` };
}
