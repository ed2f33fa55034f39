import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { Reply } from './reply';
import type { McpScript, RecordedMcpRequest } from './script';

const RESOURCE_NOT_FOUND = -32002;
const INVALID_PARAMS = -32602;

/** Answers a request about resources or prompts, which is the same on every transport. */
export function answerItemRequest(script: McpScript, { method, params }: RecordedMcpRequest, reply: Reply): void {
  const { resources = [], templates = [], prompts = [], read, complete } = script;
  const modern = script.transport === 'stateless-http';
  const answer = (result: object): void =>
    reply.result(stringifyJson({ ...(modern && { resultType: 'complete' }), ...result }));
  switch (method) {
    case 'resources/list':
      return answer({ resources: resources.map(({ text, blob, ...listed }) => ({ name: listed.uri, ...listed })) });
    case 'resources/templates/list':
      return answer({ resourceTemplates: templates.map((uriTemplate) => ({ name: uriTemplate, uriTemplate })) });
    case 'resources/read': {
      const contents = read?.(params['uri'] as string) ?? resources.filter(({ uri }) => uri === params['uri']);
      if (contents.length > 0) return answer({ contents });
      return reply.error(modern ? INVALID_PARAMS : RESOURCE_NOT_FOUND, 'Resource not found');
    }
    case 'resources/subscribe':
    case 'resources/unsubscribe':
      return answer({});
    case 'prompts/list':
      return answer({ prompts: prompts.map(({ get, ...listed }) => listed) });
    case 'prompts/get': {
      const prompt = prompts.find(({ name }) => name === params['name']);
      if (!prompt) return reply.error(INVALID_PARAMS, 'No such prompt');
      const plain = { messages: [{ role: 'user', content: { type: 'text', text: `${prompt.name} ok` } }] };
      return answer(prompt.get?.((params['arguments'] ?? {}) as JsonObject, params) ?? plain);
    }
    case 'completion/complete':
      return answer({ completion: { values: complete ?? [], total: complete?.length } });
    default:
      return reply.error(-32601, 'Method not found');
  }
}
