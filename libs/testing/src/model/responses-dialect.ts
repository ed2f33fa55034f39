import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { chatDialect } from './chat-dialect';
import { demand, halves, type Answer, type Entry, type MockDialect } from './mock-dialect';
import { CALL_TYPE, callableTools, callItem, outputTypeOf, scriptName } from './responses-tools';
import type { ReceivedRequest } from './script';
import { typedEvent } from './server-sent-event';

interface Item {
  type?: string;
  role?: string;
  call_id: string;
  name: string;
  arguments: string;
  namespace?: string;
  output?: string | { text?: string }[];
  encrypted_content?: string;
}

interface Body {
  model: string;
  stream?: boolean;
  max_output_tokens?: number;
  safety_identifier?: string;
  input: string | Item[];
  tool_choice?: string | { name?: string };
}

interface Output {
  readonly item: JsonObject;
  /** What differs in the item when it is announced. */
  readonly blank: JsonObject;
  readonly events: [type: string, data: JsonObject][];
}

/** The Responses API of an account that stores nothing. As there, a function is strict unless it says otherwise. */
export const responsesDialect: MockDialect = {
  basePath: '/v1',
  route: /^\/responses$/,

  read(request) {
    const { model, stream = false, input, tool_choice: choice } = request.body as Body;
    demand(!('previous_response_id' in (request.body as Body)), 'The previous response was not found.');
    const tools = callableTools(request.body);
    const { max_output_tokens: limit = Infinity, safety_identifier: user = '' } = request.body as Body;
    demand(limit >= 16, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.");
    demand(user.length <= 64, "Invalid 'safety_identifier': string too long.");
    const name = typeof choice === 'object' ? choice.name : undefined;
    return {
      model,
      stream,
      tools: tools.map(([name, { type, parameters, strict }]) => ({
        name,
        schema: parameters,
        strict: strict ?? type === 'function',
      })),
      chosen: choice ? [name ?? []].flat() : undefined,
      entries: typeof input === 'string' ? [{ type: 'user' }] : entries(input),
    };
  },

  seal: ({ reasoning, signature }) => (reasoning === undefined ? undefined : signature),

  whole: (answer, request) => stringifyJson(response(answer, request)),

  events(answer, request) {
    const final = response(answer, request);
    const events: Output['events'] = [
      ['response.created', { response: { ...final, status: 'in_progress', output: [], usage: null } }],
      ...outputs(answer, request).flatMap(({ item, blank, events: own }, index): Output['events'] => [
        ['response.output_item.added', { output_index: index, item: { ...item, ...blank } }],
        ...own.map(([type, data]): [string, JsonObject] => [type, { output_index: index, item_id: item.id, ...data }]),
        ['response.output_item.done', { output_index: index, item }],
      ]),
      [answer.finish === 'length' ? 'response.incomplete' : 'response.completed', { response: final }],
    ];
    const written = events.map(([type, data], index) => typedEvent(type, { sequence_number: index, ...data }));
    return { opening: written.slice(0, -1), closing: written.slice(-1) };
  },

  error: (refusal) => chatDialect.error(refusal),
  errorEvent: (message) => typedEvent('error', { code: 'server_error', message, param: null }),
  models: (names) => chatDialect.models(names),
};

/** A run of items from the model is one turn. */
function entries(items: Item[]): Entry[] {
  const found: Entry[] = [];
  const outputTypes = new Map<string, string>();
  let turn: { type: 'assistant'; calls: { id: string; name: string }[]; seal?: string } | undefined;
  for (const { type = 'message', role, call_id: id, name, namespace, output, ...item } of items) {
    demand(type !== 'item_reference', 'The item was not found: items are not stored.');
    demand(!type.startsWith('mcp_'), 'This mock has no MCP items.');
    if (type === 'additional_tools') continue;
    if (type.endsWith('_output')) {
      demand(type === (outputTypes.get(id) ?? type), `The output for '${id}' is not of its call's type.`);
      const text = typeof output === 'string' ? output : (output ?? []).flatMap((part) => part.text ?? []).join('\n');
      found.push({ type: 'result', id, text });
    } else if (role && role !== 'assistant') {
      found.push({ type: 'user' });
    } else {
      if (!turn || found.at(-1) !== turn) found.push((turn = { type: 'assistant', calls: [] }));
      if (type === 'reasoning') turn.seal = item.encrypted_content;
      if (!CALL_TYPE.test(type)) continue;
      const valid = type !== 'function_call' || isJsonObject(JSON.parse(item.arguments));
      demand(valid, 'The arguments of a call must be a JSON object, as text.');
      demand(id.length <= 64, "Invalid 'input[1].call_id': string too long. The maximum length is 64.");
      outputTypes.set(id, outputTypeOf(type));
      turn.calls.push({ id, name: scriptName({ type, name, namespace }) });
    }
  }
  return found;
}

function outputs(
  { id, reasoning, signature, commentary, chunks, refusal, calls }: Answer,
  { body }: ReceivedRequest,
): Output[] {
  const found: Output[] = [];
  if (reasoning !== undefined) {
    const part = { type: 'summary_text', text: reasoning };
    const at = { summary_index: 0 };
    found.push({
      item: { type: 'reasoning', id: `rs_${id}`, summary: [part], encrypted_content: signature },
      blank: { summary: [], encrypted_content: null },
      events: [
        ['response.reasoning_summary_part.added', { ...at, part: { ...part, text: '' } }],
        ...deltas('response.reasoning_summary_text.delta', halves(reasoning), at),
        ['response.reasoning_summary_part.done', { ...at, part }],
      ],
    });
  }
  if (commentary) found.push(message(`msg_${id}_c`, 'output_text', halves(commentary), 'commentary'));
  if (chunks.length > 0) found.push(message(`msg_${id}`, 'output_text', chunks, commentary && 'final_answer'));
  if (refusal) found.push(message(`msg_${id}_r`, 'refusal', halves(refusal)));
  calls.forEach(({ id: callId, name, arguments: text }, index) => {
    const call = callItem(name, text, body);
    const isFunction = call.type === 'function_call';
    found.push({
      item: { ...call, id: `fc_${id}_${index}`, call_id: callId, status: 'completed' },
      blank: { status: 'in_progress', ...(isFunction && { arguments: '' }) },
      events: isFunction ? deltas('response.function_call_arguments.delta', halves(text), {}) : [],
    });
  });
  return found;
}

function message(id: string, type: 'output_text' | 'refusal', pieces: readonly string[], phase?: string): Output {
  const partOf = (text: string): JsonObject =>
    type === 'refusal' ? { type, refusal: text } : { type, text, annotations: [] };
  const part = partOf(pieces.join(''));
  const at = { content_index: 0 };
  return {
    item: { type: 'message', id, role: 'assistant', status: 'completed', phase, content: [part] },
    blank: { status: 'in_progress', content: [] },
    events: [
      ['response.content_part.added', { ...at, part: partOf('') }],
      ...deltas(`response.${type}.delta`, pieces, at),
      ['response.content_part.done', { ...at, part }],
    ],
  };
}

function deltas(type: string, pieces: readonly string[], at: JsonObject): Output['events'] {
  return pieces.map((delta) => [type, { ...at, delta }]);
}

function response(answer: Answer, request: ReceivedRequest): JsonObject {
  const { id, model, finish, usage } = answer;
  return {
    id: `resp_${id}`,
    object: 'response',
    created_at: 1_700_000_000,
    model,
    status: finish === 'length' ? 'incomplete' : 'completed',
    incomplete_details: finish === 'length' ? { reason: 'max_output_tokens' } : null,
    error: null,
    output: outputs(answer, request).map(({ item }) => item),
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: usage.input + usage.output,
    },
  };
}
