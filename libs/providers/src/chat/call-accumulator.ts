import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';
import { argumentsText } from './chat-messages-to-turns';
import { mergeFragment } from './merge-fragment';

interface OpenCall {
  id: string;
  name: string;
  text: string;
  readonly index: number | undefined;
  /** Whether a fragment with a name has continued it. From then on, a name is no sign of a new call. */
  repeatsName: boolean;
  custom: boolean;
  /** Unknown fields of the call, and of its `function`. */
  readonly outer: JsonObject;
  readonly inner: JsonObject;
}

/** Gathers streamed tool calls. Servers omit indexes, reuse them, and omit or repeat ids and names. */
export class CallAccumulator {
  private readonly calls: OpenCall[] = [];
  private readonly byId = new Map<string, OpenCall>();
  private readonly byIndex = new Map<number, OpenCall>();
  private last: OpenCall | undefined;

  add({ index: position, id: writtenId, function: target, custom, ...outer }: JsonObject): void {
    const body = target ?? custom;
    const { name: writtenName, arguments: written, input, ...inner }: JsonObject = isJsonObject(body) ? body : {};
    const index = typeof position === 'number' ? position : undefined;
    const id = typeof writtenId === 'string' ? writtenId : '';
    const name = typeof writtenName === 'string' ? writtenName : '';

    const call = this.continued(index, id, name) ?? this.start(index);
    if (id) this.byId.set((call.id = id), call);
    if (index !== undefined) this.byIndex.set(index, call);
    this.last = call;
    if (name && call.name) call.repeatsName = true;
    if (name) call.name = name.startsWith(call.name) ? name : call.name + name;
    call.text += argumentsText(written ?? input);
    call.custom ||= !target && isJsonObject(custom);
    mergeFragment(call.outer, outer);
    mergeFragment(call.inner, inner);
  }

  /** The calls as an unstreamed message has them. */
  finish(): JsonObject[] {
    return this.calls
      .filter(({ id, name, text }) => id || name || text)
      .map(({ id, name, text, custom, outer, inner }) =>
        custom
          ? { id, ...outer, custom: { name, input: text, ...inner } }
          : { id, ...outer, function: { name, arguments: text, ...inner } },
      );
  }

  private continued(index: number | undefined, id: string, name: string): OpenCall | undefined {
    const open = index === undefined ? this.last : this.byIndex.get(index);
    if (id) {
      if (open?.id === id) return open;
      const known = this.byId.get(id);
      // The same id with a name at another index is a second call from a server that gives every call one id.
      if (known) return index === undefined || index === known.index || !name ? known : undefined;
      return open && !open.id && !(name && open.name) ? open : undefined;
    }
    if (!open || !name || !open.name) return open;
    if (index === undefined && name !== open.name) return undefined;
    // A call that has an id is never split: a server that sends it twice must not have it run twice.
    if (open.id || open.repeatsName) return open;
    return replayableArguments(open.text) ? undefined : open;
  }

  private start(index: number | undefined): OpenCall {
    const call = { id: '', name: '', text: '', index, repeatsName: false, custom: false, outer: {}, inner: {} };
    this.calls.push(call);
    return call;
  }
}
