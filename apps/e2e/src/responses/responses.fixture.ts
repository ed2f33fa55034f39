import type { ResponseStreamEvent } from 'openai/resources/responses/responses';
import type { Toolgate } from '../harness';
import { DEPOT, openScene, type Question, type SceneSetup } from '../harness/scene';

export const KINDS = ['openai', 'openai-responses', 'anthropic', 'google'] as const;
export const FREE_DEPOT = { ...DEPOT, require_approval: 'never' };
export const QUESTION = { role: 'user', content: 'Go on.' };

export const typesOf = (response: any): string[] => response.output.map(({ type }: any) => type);
export const itemsOf = (response: any, type: string): any[] =>
  response.output.filter((item: any) => item.type === type);

export const answer = ({ id }: { id: string }, approve = true, reason?: string) => ({
  type: 'mcp_approval_response',
  approval_request_id: id,
  approve,
  reason,
});

/** A scene that is asked through the stock client's Responses API. */
export async function openResponses(toolgate: Toolgate, setup?: SceneSetup) {
  const scene = await openScene(toolgate, setup);
  const client = (key?: string) => scene.tenant.openai(toolgate.gateways[0], key ? { apiKey: key } : {}).responses;
  /** Those of the latest stream. */
  const events: ResponseStreamEvent[] = [];

  async function ask({ stream, headers, key, ...fields }: Question = {}): Promise<any> {
    const body: any = { model: 'scripted', input: 'Go on.', tools: [FREE_DEPOT], ...fields };
    if (!stream) return client(key).create(body, { headers });
    events.length = 0;
    const response = await client(key)
      .stream(body, { headers })
      .on('event', (event) => events.push(event))
      .finalResponse();
    expectWellFormed(events);
    return response;
  }

  const refusal = (question?: Question): Promise<any> =>
    ask(question).then(
      () => Promise.reject(new Error('The request succeeded')),
      (error) => error,
    );
  return { ...scene, client, events, ask, refusal };
}

/** Events are numbered, each item is opened, told of and closed before the next, and they add up to the response. */
function expectWellFormed(events: any[]): void {
  expect(events.map((event) => event.sequence_number)).toEqual(events.map((_, index) => index));
  expect(events.slice(0, 2).map(({ type }) => type)).toEqual(['response.created', 'response.in_progress']);
  const done: any[] = [];
  let open: string | undefined;
  for (const event of events.slice(2, -1)) {
    expect(event.output_index).toBe(done.length);
    if (event.type === 'response.output_item.added') {
      expect(open).toBeUndefined();
      open = event.item.id;
    }
    expect(event.item_id ?? event.item.id).toBe(open);
    if (event.type === 'response.output_item.done') {
      done.push(event.item);
      open = undefined;
    }
  }
  expect(events.at(-1).response.output).toEqual(done);
  expect(new Set(done.map(({ id }) => id)).size).toBe(done.length);
}
