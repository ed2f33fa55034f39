import { invalidField, ToolgateError, type RunFacts, type RunScope, type RunStore } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import { sumFacts } from '@toolgate/tool-call';
import type { Envelope } from '../response-envelope';
import { ResponseRecords, type ResponseRecord, type StoredResponse } from './response-records';

/** How many stored responses one request may draw on. */
const MAX_RESPONSES = 1000;
/** A record names this many of its ancestors, so that they can be read together. */
const READS_AT_ONCE = 16;

export interface Conversation {
  /** The input and output of every earlier response. */
  readonly earlier: readonly JsonObject[];
  /** This request's input, with each reference replaced by its item. */
  readonly input: readonly JsonObject[];
  readonly ancestors: readonly string[];
  /** What the earlier responses' calls and input added to `run`. */
  readonly facts: RunFacts;
}

/** One request's view of the responses that are stored for its tenant, key name and user. */
export class StoredResponses {
  private readonly records: ResponseRecords;
  private readonly opened = new Set<string>();
  /** The output of the responses that were opened, by id. */
  private readonly items = new Map<unknown, JsonObject>();
  private reads = 0;
  private bytes = 0;
  /** The field that is being followed, for errors. */
  private param = 'input';

  constructor(
    store: RunStore,
    private readonly scope: RunScope,
    maxBytes: number,
  ) {
    this.records = new ResponseRecords(store, scope, (bytes) => {
      this.bytes += bytes;
      if (this.bytes > maxBytes) throw this.tooLong(`${maxBytes} bytes (TOOLGATE_MAX_BODY_BYTES)`);
    });
  }

  async conversation({ previous_response_id: previousId, input }: Envelope): Promise<Conversation> {
    const { records, missing } = await this.chain(previousId ? [previousId] : []);
    if (missing !== undefined) throw previousNotFound(missing, previousId);
    return {
      earlier: records.flatMap((record) => [...record.input, ...record.response.output]),
      input: await this.resolve(input),
      ancestors: previousId ? [previousId, ...(records.at(-1)?.ancestors ?? [])].slice(0, READS_AT_ONCE) : [],
      facts: sumFacts(records.map(({ facts }) => facts)),
    };
  }

  /** These responses and all before them, oldest first, as far back as the first that is `missing`. */
  async chain(first: readonly string[]): Promise<{ records: Required<ResponseRecord>[]; missing?: string }> {
    const records: Required<ResponseRecord>[] = [];
    let missing: string | undefined;
    this.param = 'previous_response_id';
    for (let ids = first; ids.length > 0 && missing === undefined; ids = records.at(-1)?.ancestors ?? []) {
      for (const [index, record] of (await Promise.all(ids.map((id) => this.whole(id)))).entries()) {
        if (!record) missing ??= ids[index];
        else if (missing === undefined) records.push(record);
      }
    }
    this.param = 'input';
    return { records: records.reverse(), missing };
  }

  /** An item of a stored response's output. */
  private async item(id: string): Promise<JsonObject | undefined> {
    const owner = this.items.has(id) ? null : await this.records.ownerOf(id);
    if (owner !== null && !this.opened.has(owner)) {
      this.opened.add(owner);
      for (const item of (await this.read(owner))?.response.output ?? []) this.items.set(item.id, item);
    }
    return this.items.get(id);
  }

  /** Stores a response. Gives false if the store is down, so that the app still gets the answer that it paid for. */
  async keep({ ancestors, input }: Conversation, facts: RunFacts, response: StoredResponse): Promise<boolean> {
    try {
      await this.records.write({ user: this.scope.user, ancestors, facts, input, response });
      return true;
    } catch (error) {
      if (error instanceof ToolgateError && error.status === 503) return false;
      throw error;
    }
  }

  private async resolve(input: readonly JsonObject[]): Promise<JsonObject[]> {
    const items: JsonObject[] = [];
    // An item is given once, so that a short request cannot stand for a huge one.
    const given = new Set<JsonObject>();
    for (const [index, item] of input.entries()) {
      const found = isReference(item) ? typeof item.id === 'string' && (await this.item(item.id)) : item;
      if (!found) {
        throw invalidField(
          `input[${index}].id`,
          "it is in no stored response of this key and user. It may have expired; with 'store: false', clients send whole items",
        );
      }
      if (!given.has(found)) items.push(found);
      if (found !== item) given.add(found);
    }
    return items;
  }

  private async whole(id: string): Promise<Required<ResponseRecord> | null> {
    const record = await this.read(id);
    const input = record && (await this.records.input(record));
    return record && input && { ...record, input };
  }

  private read(id: string): Promise<ResponseRecord | null> {
    if (++this.reads > MAX_RESPONSES) throw this.tooLong(`${MAX_RESPONSES} responses`);
    return this.records.read(id);
  }

  private tooLong(limit: string): ToolgateError {
    const problem = `the stored conversation has more than ${limit}; send the items that are still needed`;
    return invalidField(this.param, problem);
  }
}

/** An earlier image is named by its item, without the result. */
function isReference({ type, result, status }: JsonObject): boolean {
  return type === 'item_reference' || (type === 'image_generation_call' && !result && !status);
}

function previousNotFound(id: string, previousId: string | null | undefined): ToolgateError {
  const which = id === previousId ? `'${id}'` : `'${id}', an earlier one of this conversation,`;
  return new ToolgateError(
    'previous_response_not_found',
    `The response ${which} was not found. It has expired, was deleted or not stored, or belongs to another key or user.`,
    { param: 'previous_response_id' },
  );
}
