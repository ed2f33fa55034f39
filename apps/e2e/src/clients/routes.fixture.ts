/** One way for an app to use Toolgate. */
export interface Route {
  /** A module in apps/clients/src. */
  framework: 'ai-sdk' | 'agents-sdk' | 'langchain' | 'openai-sdk' | 'anthropic-sdk';
  api: 'chat' | 'responses' | 'messages';
  /** Named in the request, attached to the key, or listed by the framework's own MCP client from `/mcp`. */
  source: 'named' | 'attached' | 'endpoint';
  /**
   * With `store: false`, by `previous_response_id`, as the AI SDK's UI messages, or in a session of the Agents SDK.
   * Default: the messages or items that the framework returns.
   */
  history?: 'unstored' | 'by-id' | 'ui' | 'session';
}

export const ROUTES = [
  'ai-sdk responses named',
  'ai-sdk responses attached',
  'ai-sdk responses named unstored',
  'ai-sdk responses attached unstored',
  'ai-sdk responses attached ui',
  'ai-sdk chat attached',
  'ai-sdk messages named',
  'ai-sdk messages attached',
  'ai-sdk messages attached ui',
  'ai-sdk responses endpoint',
  'agents-sdk responses named',
  'agents-sdk responses attached',
  'agents-sdk responses named by-id',
  'agents-sdk responses named session',
  'agents-sdk chat attached',
  'agents-sdk responses endpoint',
  'langchain responses named',
  'langchain responses attached',
  'langchain chat attached',
  'langchain messages named',
  'langchain messages attached',
  'langchain chat endpoint',
  'openai-sdk chat named',
  'openai-sdk chat attached',
  'openai-sdk responses named by-id',
  'openai-sdk responses attached',
  'anthropic-sdk messages named',
  'anthropic-sdk messages attached',
].map((name) => {
  const [framework, api, source, history] = name.split(' ');
  return { framework, api, source, history } as Route;
});

/** Frameworks choose their requests by the model's name, so each kind has a real one. */
export const MODELS = {
  openai: 'gpt-4.1',
  'openai-responses': 'gpt-5.5',
  anthropic: 'claude-sonnet-4-6',
  google: 'gemini-3-pro-preview',
};

export interface Variant extends Route {
  name: string;
  kind: keyof typeof MODELS;
  stream: boolean;
}

const KINDS = Object.keys(MODELS) as Variant['kind'][];
let cases = 0;
let filteredCases = 0;

/** Whether each case runs on every route that it applies to, over every kind, streamed and not. It takes minutes. */
const EXHAUSTIVE = Boolean(process.env.ALL_VARIANTS);

/** One route for each pair of framework and API, unless the run is exhaustive. */
export const sampled = ({ source, history }: Route): boolean => EXHAUSTIVE || (source === 'attached' && !history);

/**
 * One variant for each route of a case. Kind and streaming move on from route to route and from case to case, so the
 * first four cases that take every route give each route every kind, twice streamed and twice not.
 */
export function variants(...filters: ((route: Route) => boolean)[]): Variant[] {
  const shift = filters.length === 0 ? cases++ : filteredCases++;
  return ROUTES.flatMap((route, index) => {
    if (!filters.every((applies) => applies(route))) return [];
    const kinds = EXHAUSTIVE ? KINDS : [KINDS[(index + shift) % KINDS.length]!];
    const modes = EXHAUSTIVE ? [false, true] : [(index + shift + Math.floor(index / KINDS.length)) % 2 === 1];
    return kinds.flatMap((kind) =>
      (route.history === 'ui' ? [true] : modes).map((stream) => {
        const words = [...Object.values(route), stream && 'streamed'].filter(Boolean).join(' ');
        return { ...route, kind, stream, name: `${words} over ${kind}` };
      }),
    );
  });
}
