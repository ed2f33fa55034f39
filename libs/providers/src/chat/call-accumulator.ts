import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';
import { argumentsText } from './chat-messages-to-turns';
import { mergeFragment } from './merge-fragment';
import { withoutResent } from './resent-arguments';

/** Fragments that agree on their id and index. Whether they are a call, or the rest of one, shows only at the end. */
interface Piece {
  id: string;
  name: string;
  text: string;
  /** Where in `text` each fragment that opens with a brace begins. The server may have started over there. */
  readonly starts: number[];
  readonly index: number | undefined;
  /** The piece that was open at its index, or that had its id, when it began. */
  readonly follows: Piece | undefined;
  /** The place in the stream of its first and last fragment that had text. */
  firstAt: number;
  lastAt: number;
  /** Whether a fragment with a name has continued it. From then on, a name is no sign of a new call. */
  repeatsName: boolean;
  custom: boolean;
  /** Unknown fields of the call, and of its `function`. */
  readonly outer: JsonObject;
  readonly inner: JsonObject;
}

export interface GatheredCalls {
  /** As an unstreamed message has them. */
  readonly calls: JsonObject[];
  /** Whether some fragment fits no call, or could be of several. Any of the calls may then lack its arguments. */
  readonly scattered: boolean;
  /** Whether every call's arguments have come to their end. */
  whole(): boolean;
}

/** Gathers streamed tool calls. Servers omit, repeat and change indexes, ids and names. */
export class CallAccumulator {
  private readonly pieces: Piece[] = [];
  private readonly byId = new Map<string, Piece>();
  private readonly byIndex = new Map<number, Piece>();
  private last: Piece | undefined;
  private fragments = 0;
  /** Whether text that named no call went to the latest one, in a stream that tells its calls apart by index. */
  private guessed = false;

  add({ index: position, id: writtenId, function: target, custom, ...outer }: JsonObject): void {
    const body = target ?? custom;
    const { name: writtenName, arguments: written, input, ...inner }: JsonObject = isJsonObject(body) ? body : {};
    const index =
      typeof position === 'number'
        ? position
        : typeof position === 'string' && /^\d+$/.test(position)
          ? Number(position)
          : undefined;
    const id = typeof writtenId === 'string' ? writtenId : '';
    const name = typeof writtenName === 'string' ? writtenName : '';
    const text = argumentsText(written ?? input);

    const open = index === undefined ? this.last : this.byIndex.get(index);
    const known = this.byId.get(id);
    if (text && index === undefined && !name && !known && this.byIndex.size > 1) this.guessed = true;
    const piece = continued(open, known, { index, id, name }) ?? this.start(index, open ?? known);
    if (id) this.byId.set((piece.id = id), piece);
    if (index !== undefined) this.byIndex.set(index, piece);
    this.last = piece;
    if (name && piece.name) piece.repeatsName = true;
    if (name) piece.name = name.startsWith(piece.name) ? name : piece.name + name;
    if (text) {
      if (text.startsWith('{')) piece.starts.push(piece.text.length);
      piece.text += text;
      piece.lastAt = ++this.fragments;
      piece.firstAt ||= piece.lastAt;
    }
    piece.custom ||= !target && isJsonObject(custom);
    mergeFragment(piece.outer, outer);
    mergeFragment(piece.inner, inner);
  }

  /** Joins the pieces into calls. Call it only once, when the stream has ended. */
  finish(): GatheredCalls {
    const calls: Piece[] = [];
    const callOf = new Map<Piece | undefined, { call: Piece; whole: boolean }>();
    let scattered = false;
    for (const piece of this.pieces) {
      if (!piece.id && !piece.name && !piece.text) continue;
      const before = callOf.get(piece.follows);
      if (before && (!piece.name || (piece.name === before.call.name && !before.whole))) {
        scattered ||= piece.firstAt > 0 && piece.firstAt < before.call.lastAt;
        append(before.call, piece);
        callOf.set(piece, before);
      } else if (piece.name) {
        calls.push(piece);
        callOf.set(piece, { call: piece, whole: this.pieces.length > 1 && isWhole(piece) });
      } else {
        scattered = true;
      }
    }
    for (const call of calls) if (!call.custom) call.text = withoutResent(call.text, call.starts);
    scattered ||= this.guessed && calls.some(({ text }) => text.trim() === '');
    return { calls: calls.map(unstreamed), scattered, whole: () => calls.every(isWhole) };
  }

  private start(index: number | undefined, follows: Piece | undefined): Piece {
    const blank = { id: '', name: '', text: '', firstAt: 0, lastAt: 0, repeatsName: false, custom: false };
    const piece = { ...blank, index, follows, starts: [], outer: {}, inner: {} };
    this.pieces.push(piece);
    return piece;
  }
}

/** The piece that a fragment adds to, given the one that is open at its index and the one that has its id. */
function continued(
  open: Piece | undefined,
  known: Piece | undefined,
  { index, id, name }: Pick<Piece, 'index' | 'id' | 'name'>,
): Piece | undefined {
  // Another name after the end of the arguments is another call, whatever its id and index.
  const latest = known ?? open;
  if (name && latest?.name && name !== latest.name && latest.text.endsWith('}')) return undefined;
  if (id) {
    if (open?.id === id) return open;
    // The same id with a name at another index may be a second call from a server that gives every call one id.
    if (known) return index === undefined || index === known.index || !name ? known : undefined;
    return open && !open.id && !(name && open.name) ? open : undefined;
  }
  if (!open || !name || !open.name) return open;
  if (index === undefined && name !== open.name) return undefined;
  // A call that has an id is never split: a server that sends it twice must not have it run twice.
  if (open.id || open.repeatsName) return open;
  return replayableArguments(open.text) ? undefined : open;
}

/** A custom tool's input is free text, which has no end to look for. */
function isWhole({ custom, text, starts }: Piece): boolean {
  return custom ? text !== '' : replayableArguments(withoutResent(text, starts)) !== null;
}

function append(call: Piece, piece: Piece): void {
  for (const start of piece.starts) call.starts.push(call.text.length + start);
  call.text += piece.text;
  call.lastAt = Math.max(call.lastAt, piece.lastAt);
  mergeFragment(call.outer, piece.outer);
  mergeFragment(call.inner, piece.inner);
}

function unstreamed({ id, name, text, custom, outer, inner }: Piece): JsonObject {
  return custom
    ? { id, ...outer, custom: { name, input: text, ...inner } }
    : { id, ...outer, function: { name, arguments: text, ...inner } };
}
