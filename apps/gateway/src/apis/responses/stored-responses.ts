import { invalidField, ToolgateError, type RunFacts, type RunScope, type RunStore } from '@toolgate/contracts';
import { parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { RunOutcome } from '@toolgate/runs';
import { sumFacts } from '@toolgate/tool-call';
import { parseItems, type Item } from './input/parse-items';
import { readItemId, responseId } from './item-id';

/** How many stored responses one request may draw on. */
const MAX_RESPONSES = 1000;
/** A record names this many of its ancestors, so that they can be read together. */
const READS_AT_ONCE = 16;

/** One response with its own input alone, so that storage grows no faster than the conversation. */
export interface ResponseRecord {
  readonly version: 1;
  readonly user: string | null;
  /** The nearest first. */
  readonly ancestors: readonly string[];
  readonly facts: RunFacts;
  readonly input: readonly Item[];
  readonly response: JsonObject & { output: JsonObject[] };
}

export interface Conversation {
  /** The input and output of every earlier response. */
  readonly earlier: readonly Item[];
  /** This request's input, with each reference replaced by its item. */
  readonly input: readonly Item[];
  readonly ancestors: readonly string[];
  /** What the earlier responses' calls and input added to `run`. */
  readonly facts: RunFacts;
}

export function readRecord(text: string): ResponseRecord {
  const record = parseJson(text) as unknown as ResponseRecord;
  if (record.version !== 1) throw new Error('A stored response is of an unknown version');
  return record;
}

/** One request's view of the responses that are stored for its tenant, key name and user. */
export class StoredResponses {
  private reads = 0;
  private bytes = 0;

  constructor(
    private readonly store: RunStore,
    private readonly scope: RunScope,
    private readonly maxBytes: number,
  ) {}

  async conversation(previousId: string | null | undefined, input: readonly Item[]): Promise<Conversation> {
    const chain: ResponseRecord[] = [];
    for (
      let ids: readonly string[] = previousId ? [previousId] : [];
      ids.length > 0;
      ids = chain.at(-1)?.ancestors ?? []
    ) {
      const records = await Promise.all(ids.map((id) => this.read(id, 'previous_response_id')));
      chain.push(...records.map((record, index) => record ?? previousNotFound(ids[index], previousId)));
    }
    const ancestors = previousId ? [previousId, ...(chain[0]?.ancestors ?? [])].slice(0, READS_AT_ONCE) : [];
    chain.reverse();
    return {
      earlier: chain.flatMap((record) => [...record.input, ...parseItems(record.response.output)]),
      input: await this.resolve(input),
      ancestors,
      facts: sumFacts(chain.map(({ facts }) => facts)),
    };
  }

  /** Stores a response. Gives false if the store is down, so that the app still gets the answer that it paid for. */
  async keep({ ancestors, input }: Conversation, { runId, facts }: RunOutcome, response: object): Promise<boolean> {
    const { scope } = this;
    const text = stringifyJson({ version: 1, user: scope.user, ancestors, facts, input, response });
    try {
      await this.store.keepResponse({ scope, id: responseId(runId), text });
      return true;
    } catch (error) {
      if (error instanceof ToolgateError && error.status === 503) return false;
      throw error;
    }
  }

  private async resolve(input: readonly Item[]): Promise<Item[]> {
    // An item leaves this map when it is used, so that a short request cannot stand for a huge one.
    const unused = new Map<unknown, JsonObject>();
    const opened = new Set<string>();
    const items: Item[] = [];
    for (const [index, item] of input.entries()) {
      if (item.type !== 'item_reference') {
        items.push(item);
        continue;
      }
      const id = readItemId(item.id)?.responseId;
      if (id && !opened.has(id)) {
        opened.add(id);
        for (const each of (await this.read(id, 'input'))?.response.output ?? []) unused.set(each.id, each);
      }
      const found = unused.get(item.id);
      if (!unused.delete(item.id)) {
        throw invalidField(`input[${index}].id`, `'${item.id}' is in no stored response's output, or is given twice`);
      }
      items.push(...parseItems([found]));
    }
    return items;
  }

  private async read(id: string, param: string): Promise<ResponseRecord | null> {
    const tooLong = (limit: string): ToolgateError =>
      invalidField(param, `the stored conversation has more than ${limit}; send the items that are still needed`);
    if (++this.reads > MAX_RESPONSES) throw tooLong(`${MAX_RESPONSES} responses`);
    const text = await this.store.response({ scope: this.scope, id });
    if (text === null) return null;
    this.bytes += Buffer.byteLength(text);
    if (this.bytes > this.maxBytes) throw tooLong(`${this.maxBytes} bytes (TOOLGATE_MAX_BODY_BYTES)`);
    return readRecord(text);
  }
}

function previousNotFound(id: string | undefined, previousId: string | null | undefined): never {
  const which = id === previousId ? `'${id}'` : `'${id}', an earlier one of this conversation,`;
  throw new ToolgateError(
    'previous_response_not_found',
    `The response ${which} was not found. It has expired, was deleted or not stored, or belongs to another key or user.`,
    { param: 'previous_response_id' },
  );
}
