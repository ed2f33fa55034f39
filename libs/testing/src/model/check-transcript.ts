import { demand, Refusal, type Transcript } from './mock-dialect';
import { checkSchema, type SchemaProfile } from './check-schema';

export interface Strictness {
  readonly maxTools: number;
  readonly schemaProfile: SchemaProfile;
  /** By the id of a turn's first call: what must come back with it. */
  readonly seals: ReadonlyMap<string, string | undefined>;
}

const NAME = /^[\w-]{1,64}$/;

/** The refusals that all real services share. */
export function checkTranscript({ model, tools, chosen, entries }: Transcript, strictness: Strictness): void {
  demand(model, 'A model is required.');
  demand(entries.length > 0, 'The conversation is empty.');
  if (tools.length > strictness.maxTools) {
    const message = `Invalid 'tools': array too long. The maximum length is ${strictness.maxTools}.`;
    throw new Refusal(message, 400, { param: 'tools', code: 'array_above_max_length' });
  }
  const names = new Set(tools.map((tool) => tool.name));
  demand(names.size === tools.length, 'Tool names must be unique.');
  for (const { name, schema, strict } of tools) {
    demand(NAME.test(name), `The tool name '${name}' does not match ${NAME.source}.`);
    if (schema !== undefined) checkSchema(name, schema, strictness.schemaProfile, strict);
  }
  demand(!chosen || tools.length > 0, 'A tool choice is only allowed with tools.');
  for (const name of chosen ?? []) demand(names.has(name), `The tool choice names '${name}', which is not a tool.`);

  let waiting = new Set<string>();
  for (const entry of [...entries, { type: 'user' } as const]) {
    if (entry.type === 'result') {
      demand(waiting.delete(entry.id), `The result for '${entry.id}' answers no call of the turn before it.`);
      continue;
    }
    demand(waiting.size === 0, `These calls have no result: ${[...waiting].join(', ')}.`);
    if (entry.type === 'user') continue;
    waiting = new Set(entry.calls.map((call) => call.id));
    demand(waiting.size === entry.calls.length, 'Call ids must be unique.');
    for (const { id, name } of entry.calls) demand(id && name, 'A call needs an id and a name.');
    const seal = entry.calls[0] && strictness.seals.get(entry.calls[0].id);
    demand(seal === undefined || seal === entry.seal, 'Reasoning or its signature is missing or was altered.');
  }
}

/** Rounds of calls since the user last spoke. A user message straight after results only carries their images. */
export function roundOf({ entries }: Transcript): number {
  return entries.reduce((round, entry, index) => {
    if (entry.type === 'user') return entries[index - 1]?.type === 'result' ? round : 0;
    return entry.type === 'assistant' && entry.calls.length > 0 ? round + 1 : round;
  }, 0);
}
