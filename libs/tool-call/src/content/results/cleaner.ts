import { Decimal, isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { cleanText } from './clean-text';
import { cutPoint } from './cut';
import { mask, type Sought } from './mask';

/** How far past the cut a secret or a `redact` match may reach and still be found. */
const LOOKAHEAD = 32_768;

/** Cleans the strings of one result, which share one allowance of characters. */
export class Cleaner {
  truncated = false;

  constructor(
    readonly sought: Sought,
    private room: number,
    readonly flags: Set<string>,
    /** The bytes that the result's files may still take. */
    public fileRoom = 0,
  ) {}

  /**
   * Whether there is room for more text. A false answer marks the result as cut, so ask only when there is more to add.
   */
  admits(): boolean {
    if (this.room <= 0) this.truncated = true;
    return !this.truncated;
  }

  spend(characters: number): void {
    this.room -= characters;
  }

  /** Another cleaner with the room that this one has left. */
  fork(room = this.room): Cleaner {
    return new Cleaner(this.sought, room, this.flags);
  }

  text(raw: string): string {
    if (raw === '' || !this.admits()) return '';
    const visible = cleanText(raw);
    if (visible !== raw) this.flags.add('invisible_removed');

    const end = cutPoint(visible, this.room);
    const masked = mask(visible.slice(0, end + LOOKAHEAD), this.sought, end);
    if (masked !== visible.slice(0, end)) this.flags.add('redacted');

    const kept = masked.slice(0, cutPoint(masked, this.room));
    this.spend(kept.length);
    if (end === visible.length && kept.length === masked.length) return kept;
    this.truncated = true;
    // A slice would keep the whole text in memory for as long as the run lasts.
    return Buffer.from(kept).toString();
  }

  /** Whether cleaning would leave a text as it is, given room. */
  isClean(text: string): boolean {
    return cleanText(text) === text && mask(text, this.sought, text.length) === text;
  }

  /** Cleans keys, strings and numbers one by one, and leaves out what there is no room for. */
  json(value: Json): Json {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal) {
      const digits = this.text(String(value));
      return digits === String(value) ? value : digits;
    }
    if (isJsonObject(value)) return this.object(value);
    if (!Array.isArray(value)) return value;
    const items: Json[] = [];
    for (const item of value) {
      if (!this.admits()) break;
      this.spend(1);
      items.push(this.json(item));
    }
    return items;
  }

  object(value: JsonObject): JsonObject {
    const members = new Map<string, Json>();
    let copies = 1;
    for (const key of Object.keys(value)) {
      const member = value[key];
      if (member === undefined) continue;
      if (!this.admits()) break;
      this.spend(1);
      const clean = this.text(key);
      // Cleaning can make two keys equal. The key that was changed is then renamed, so that neither value is lost.
      let name = clean;
      while (members.has(name) || (name !== key && Object.hasOwn(value, name))) {
        name = `${clean} (${++copies})`;
      }
      members.set(name, this.json(member));
    }
    return Object.fromEntries(members);
  }
}
