import { isJsonObject } from '@toolgate/exact-json';

type Tree = Record<string, unknown>;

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

/** Both sides' changes to `base`. Where both changed one value, `mine` stands. */
export function mergeDrafts(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (isSame(base, mine)) return theirs;
  if (isSame(base, theirs)) return mine;
  if (Array.isArray(base) && Array.isArray(mine) && Array.isArray(theirs)) return mergeLists(base, mine, theirs);
  if (!isTree(base) || !isTree(mine) || !isTree(theirs)) return mine;
  const merged = fieldsOf(mine, theirs).map((field) => [
    field,
    mergeDrafts(read(base, field), read(mine, field), read(theirs, field)),
  ]);
  return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
}

/** Their entries in their order, and then those that only `mine` has. Nothing that was typed in `mine` is dropped. */
function mergeLists(base: unknown[], mine: unknown[], theirs: unknown[]): unknown[] {
  const [before, others] = [byIdentity(base), byIdentity(theirs)];
  const own = mine.map((entry) => ({ entry, id: identity(entry) }));
  const shared = [...others].flatMap(([id, entry]) => {
    const twins = own.filter((other) => other.id === id);
    if (twins.length === 0) return before.has(id) ? [] : [entry];
    return twins.map((twin) => mergeDrafts(before.get(id), twin.entry, entry));
  });
  const added = own.filter(({ id, entry }) => !others.has(id) && !isSame(before.get(id), entry));
  return [...shared, ...added.map(({ entry }) => entry)];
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
