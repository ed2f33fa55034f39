import { isJsonObject } from '@toolgate/exact-json';

type Tree = Record<string, unknown>;
type Merge = (place: string[], base: unknown, mine: unknown, theirs: unknown) => unknown;

const isTree = (value: unknown): value is Tree => isJsonObject(value);
const fieldsOf = (...trees: Tree[]): string[] => [...new Set(trees.flatMap(Object.keys))];
const read = (tree: Tree, field: string): unknown => (Object.hasOwn(tree, field) ? tree[field] : undefined);

/** Whether two values would be saved alike. A field that is null is the same as one that is left out. */
export function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (isTree(a) && isTree(b)) return fieldsOf(a, b).every((field) => isSame(read(a, field), read(b, field)));
  return (a ?? null) === (b ?? null);
}

/** What makes an entry of a list the same entry in another version: its name if it has one, and else all of it. */
const identity = (entry: unknown): string => JSON.stringify((isTree(entry) && entry.name) || entry);
const byIdentity = (list: unknown[]): Map<string, unknown> => new Map(list.map((entry) => [identity(entry), entry]));

/** Both sides' changes to `base`. Where both changed one value, `mine` stands, and `clashes` names the place. */
export function mergeDrafts<T>(base: T, mine: T, theirs: T): { value: T; clashes: string[] } {
  const clashes: string[] = [];
  const merge: Merge = (place, before, own, other) => {
    if (isSame(before, own)) return other;
    if (isSame(before, other) || isSame(own, other)) return own;
    if (Array.isArray(before) && Array.isArray(own) && Array.isArray(other) && !bothNarrowed(before, own, other)) {
      return mergeLists(merge, before, own, other);
    }
    if (isTree(before) && isTree(own) && isTree(other)) {
      const fields = fieldsOf(own, other).map((field) => [
        field,
        merge([...place, field], read(before, field), read(own, field), read(other, field)),
      ]);
      return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
    }
    clashes.push(place.join(', ').replaceAll('_', ' '));
    return own;
  };
  return { value: merge([], base, mine, theirs) as T, clashes };
}

/** Whether both replaced one pattern. Joining what each put in its place would allow what the other took out. */
function bothNarrowed(base: unknown[], mine: unknown[], theirs: unknown[]): boolean {
  const isPattern = (entry: unknown): boolean => typeof entry === 'string' && entry.includes('*');
  return base.some((entry) => isPattern(entry) && !mine.includes(entry) && !theirs.includes(entry));
}

/** Their entries in their order, and then those that only `mine` has. Nothing that was typed in `mine` is dropped. */
function mergeLists(merge: Merge, base: unknown[], mine: unknown[], theirs: unknown[]): unknown[] {
  const [before, others] = [byIdentity(base), byIdentity(theirs)];
  const own = mine.map((entry) => ({ entry, id: identity(entry) }));
  const shared = [...others].flatMap(([id, entry]) => {
    const twins = own.filter((other) => other.id === id).map((twin) => twin.entry);
    return (twins.length > 0 ? twins : [undefined]).map((twin) => merge([id], before.get(id), twin, entry));
  });
  const rest = own
    .filter(({ id }) => !others.has(id))
    .map(({ id, entry }) => merge([id], before.get(id), entry, undefined));
  return [...shared, ...rest].filter((entry) => entry !== undefined);
}

/** `value` without the fields, and the named entries of lists, that are the same in `other`. */
export function partsUnlike(value: unknown, other: unknown): unknown {
  if (Array.isArray(value) && Array.isArray(other)) {
    const others = byIdentity(other);
    return value.filter((entry) => !(isTree(entry) && entry.name && isSame(entry, others.get(identity(entry)))));
  }
  if (!isTree(value) || !isTree(other)) return value;
  const changed = Object.entries(value).filter(([field, item]) => !isSame(item, read(other, field)));
  return Object.fromEntries(changed.map(([field, item]) => [field, partsUnlike(item, read(other, field))]));
}
