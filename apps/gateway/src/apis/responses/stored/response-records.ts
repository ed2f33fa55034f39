import type { RunFacts, RunScope, RunStore } from '@toolgate/contracts';
import { parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { LookupScope } from '../../../auth/lookup-scope';
import { readItemId, responseId } from '../item-id';

/**
 * A longer input has a row of its own. A client that replays its history refers to items of many responses, each of
 * which has all the history before it as its input.
 */
const MAX_INLINE_INPUT_CHARS = 8192;
/** Of a provider's response, the items that can be referred to. */
const MAX_INDEXED_ITEMS = 128;

export interface StoredResponse {
  readonly id: string;
  readonly output: readonly JsonObject[];
  readonly [field: string]: unknown;
}

/** One response with its own input alone, so that storage grows no faster than the conversation. */
export interface ResponseRecord {
  readonly user: string | null;
  /** The nearest first. */
  readonly ancestors: readonly string[];
  readonly facts: RunFacts;
  /** Absent in version 2, which has it in another row. */
  readonly input?: readonly JsonObject[];
  readonly response: StoredResponse;
}

/** The rows that hold responses. The name of any other row has a space, which no response's id may have. */
export class ResponseRecords {
  private readonly arrivedAt = Date.now();

  /** `onRead` is told the size of each row. */
  constructor(
    private readonly store: RunStore,
    private readonly scope: LookupScope | RunScope,
    private readonly onRead?: (bytes: number) => void,
  ) {}

  async read(id: string): Promise<ResponseRecord | null> {
    const text = id.includes(' ') ? null : await this.row(id);
    if (text === null) return null;
    const record = parseJson(text) as unknown as ResponseRecord & { version: number };
    if (record.version > 2) throw new Error('A stored response is of an unknown version');
    return record;
  }

  async input({ input, response }: ResponseRecord): Promise<readonly JsonObject[] | null> {
    if (input) return input;
    const text = await this.row(`input ${response.id}`);
    return text === null ? null : (parseJson(text) as JsonObject[]);
  }

  /** The id of the response that has this output item. The gateway's own ids say so themselves. */
  async ownerOf(itemId: string): Promise<string | null> {
    const place = readItemId(itemId);
    return place ? responseId(place.runId) : this.row(`item ${itemId}`);
  }

  async write({ input, ...record }: Required<ResponseRecord>): Promise<void> {
    const { id } = record.response;
    const text = stringifyJson(input);
    const isInline = text.length <= MAX_INLINE_INPUT_CHARS;
    const head = stringifyJson({ version: isInline ? 1 : 2, ...record });
    await this.setRows(record, [
      [id, isInline ? `${head.slice(0, -1)},"input":${text}}` : head],
      ...(isInline ? [] : [[`input ${id}`, text] as const]),
      ...itemRows(record).map((name) => [name, id] as const),
    ]);
  }

  async delete(record: ResponseRecord): Promise<void> {
    const { id } = record.response;
    const names = [id, ...(record.input ? [] : [`input ${id}`]), ...itemRows(record)];
    await this.setRows(
      record,
      names.map((name) => [name, null]),
    );
  }

  private async row(id: string): Promise<string | null> {
    const text = await this.store.response({ scope: this.scope, id });
    if (text !== null) this.onRead?.(Buffer.byteLength(text));
    return text;
  }

  private async setRows({ user }: ResponseRecord, rows: (readonly [string, string | null])[]): Promise<void> {
    const scope = { ...this.scope, user };
    await Promise.all(
      rows.map(([id, text]) => this.store.keepResponse({ scope, id, text, arrived_at: this.arrivedAt })),
    );
  }
}

function itemRows({ response }: ResponseRecord): string[] {
  const names = response.output.flatMap(({ id }) => (typeof id === 'string' && !readItemId(id) ? `item ${id}` : []));
  return names.slice(-MAX_INDEXED_ITEMS);
}
