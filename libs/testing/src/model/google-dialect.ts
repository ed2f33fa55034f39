import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { demand, halves, Refusal, type Answer, type Entry, type MockDialect } from './mock-dialect';
import { dataEvent } from './server-sent-event';

interface Part {
  thoughtSignature?: string;
  functionCall?: { id: string; name: string; args?: unknown };
  functionResponse?: { id: string; response: { content?: string } };
}

interface Body {
  contents: { role: string; parts: Part[] }[];
  tools?: { functionDeclarations: { name: string; parameters?: JsonObject; parametersJsonSchema?: JsonObject }[] }[];
  generationConfig?: {
    responseMimeType?: string;
    thinkingConfig?: { thinkingLevel?: string; thinkingBudget?: number };
  };
  toolConfig?: { functionCallingConfig?: { allowedFunctionNames?: string[] } };
}

const ROUTE = /\/models\/([^/:]+):(generateContent|streamGenerateContent)/;

/** Gemini's own API. The first call of a turn carries the signature. */
export const googleDialect: MockDialect = {
  basePath: '/v1beta',
  route: ROUTE,

  read(request) {
    const { contents, tools = [], toolConfig } = request.body as Body;
    const [, model = '', method] = ROUTE.exec(request.path) ?? [];
    const stream = method === 'streamGenerateContent';
    demand(!stream || request.path.includes('alt=sse'), 'This mock streams only with alt=sse.');
    const declarations = tools.flatMap((group) => group.functionDeclarations);
    for (const { name } of declarations)
      demand(/^[A-Za-z_]/.test(name), 'A function name must start with a letter or an underscore.');
    checkFields(request.body as Body, model);
    contents.forEach(({ parts }, index) => {
      const calls = contents[index - 1]?.parts.filter((part) => part.functionCall).length ?? 0;
      demand(parts.length > 0, 'contents.parts must not be empty.');
      demand(
        parts.filter((part) => part.functionResponse).length === calls,
        'Each function call needs one response in the next turn.',
      );
    });
    const choice = toolConfig?.functionCallingConfig;
    return {
      model,
      stream,
      tools: declarations.map(({ name, parameters }) => ({ name, schema: parameters })),
      chosen: choice && (choice.allowedFunctionNames ?? []),
      entries: contents.flatMap(({ role, parts }) => (role === 'model' ? [modelEntry(parts)] : userEntries(parts))),
    };
  },

  seal: ({ reasoning, signature }) => (reasoning === undefined ? undefined : signature),

  whole(answer) {
    const { reasoning, chunks } = answer;
    const parts = [...(reasoning ? [{ text: reasoning, thought: true }] : []), { text: chunks.join('') }];
    return stringifyJson(response(answer, [...parts, ...callParts(answer)], true));
  },

  events(answer) {
    const thoughts = halves(answer.reasoning ?? '').map((text) => ({ text, thought: true }));
    const parts = [...thoughts, ...answer.chunks.map((text) => ({ text })), ...callParts(answer)];
    return {
      opening: parts.map((part) => dataEvent(response(answer, [part], false))),
      closing: [dataEvent(response(answer, [{ text: '' }], true))],
    };
  },

  error: ({ message, status }) => ({
    error: { code: status, message, status: status < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL' },
  }),
  errorEvent: (message) => dataEvent(googleDialect.error(new Refusal(message, 500))),
  models: (names) => ({ models: names.map((name) => ({ name: `models/${name}` })) }),
};

function checkFields({ tools = [], generationConfig = {} }: Body, model: string): void {
  const { thinkingLevel: level, thinkingBudget: budget } = generationConfig.thinkingConfig ?? {};
  const older = model.startsWith('gemini-2');
  const levels = model.includes('gemini-3-pro') ? ['low', 'high'] : ['minimal', 'low', 'medium', 'high'];
  demand(!level || (!older && levels.includes(level)), 'Thinking level is not supported for this model.');
  demand(budget !== 0 || !model.includes('pro'), 'Budget 0 is invalid. This model only works in thinking mode.');
  demand(
    !older || tools.length === 0 || !generationConfig.responseMimeType,
    "Function calling with a response mime type: 'application/json' is unsupported",
  );
  for (const { parameters, parametersJsonSchema: whole } of tools.flatMap((group) => group.functionDeclarations)) {
    demand(!whole || (!parameters && whole.type === 'object'), 'parametersJsonSchema must be an object, and alone.');
    demand(
      Object.keys((parameters ?? whole)?.properties ?? {}).every((name) => /^[A-Za-z_]\w{0,63}$/.test(name)),
      'A parameter name may have only letters, digits and underscores.',
    );
  }
}

function modelEntry(parts: Part[]): Entry {
  const calls = parts.flatMap((part) => part.functionCall ?? []);
  demand(
    calls.every(({ args = {} }) => isJsonObject(args)),
    'function_call.args must be an object.',
  );
  return { type: 'assistant', calls, seal: parts.find((part) => part.functionCall)?.thoughtSignature };
}

function userEntries(parts: Part[]): Entry[] {
  const results = parts.flatMap((part) => part.functionResponse ?? []);
  if (results.length === 0) return [{ type: 'user' }];
  return results.map(({ id, response: { content = '' } }) => ({ type: 'result', id, text: content }));
}

function callParts(answer: Answer): JsonObject[] {
  return answer.calls.map(({ id, name, arguments: text }, index) => ({
    functionCall: { id, name, args: text ? parseJson(text) : undefined },
    thoughtSignature: index === 0 ? googleDialect.seal(answer) : undefined,
  }));
}

function response({ id, model, finish, usage }: Answer, parts: JsonObject[], last: boolean): JsonObject {
  const finishReason = finish === 'length' ? 'MAX_TOKENS' : 'STOP';
  const usageMetadata = {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output - usage.reasoning,
    thoughtsTokenCount: usage.reasoning,
    totalTokenCount: usage.input + usage.output,
  };
  const candidate = { index: 0, content: { role: 'model', parts }, ...(last && { finishReason }) };
  return { responseId: id, modelVersion: model, candidates: [candidate], ...(last && { usageMetadata }) };
}
