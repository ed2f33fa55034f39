import { GroupCommit } from './group-commit';

/** Refuses the id `refused`, and fails a group that holds an id in `errors`. */
function recording(errors: Record<string, Error> = {}, { knowsOutages = true } = {}) {
  const groups: string[][] = [];
  const commits = new GroupCommit<{ id: string; size: number }, Set<string>>({
    async write(items) {
      const ids = items.map(({ id }) => id);
      groups.push(ids);
      for (const id of ids) if (errors[id]) throw errors[id];
      return new Set(ids.filter((id) => id !== 'refused'));
    },
    sizeOf: ({ size }) => size,
    maxSize: 2 ** 20,
    mayJoin: ({ id }, group) => group.every((other) => other.id !== id),
    isOutage: knowsOutages ? (error: any) => error.code === 'ECONNRESET' : undefined,
  });
  const add = (id: string, { tenant = 'acme', size = 1 } = {}) =>
    commits.add({ id, size }, tenant).then(
      (accepted) => accepted.has(id),
      ({ message }: Error) => message,
    );
  return { groups, add, commits };
}

test("writes a tenant's items together, and answers each for itself", async () => {
  const { groups, add } = recording();
  expect(await Promise.all([add('a'), add('b', { tenant: 'other' }), add('refused')])).toEqual([true, true, false]);
  expect(groups).toEqual([['a', 'refused'], ['b']]);
});

test('keeps the order, and starts another group at a repeated id or a large item', async () => {
  const { groups, add } = recording();
  await Promise.all([add('a'), add('b'), add('a'), add('large', { size: 2 ** 21 }), add('c')]);
  expect(groups).toEqual([['a', 'b'], ['a'], ['large'], ['c']]);
});

test('fails only the item that is at fault', async () => {
  const { add } = recording({ bad: new Error('not storable') });
  expect(await Promise.all([add('a'), add('bad'), add('b')])).toEqual([true, 'not storable', true]);
});

test('fails all who wait at one outage, sends nothing twice, and works again after it', async () => {
  const { groups, add } = recording({ b: Object.assign(new Error('down'), { code: 'ECONNRESET' }) });
  expect(await Promise.all([add('a'), add('b'), add('a')])).toEqual(['down', 'down', 'down']);
  expect(await add('c')).toBe(true);
  expect(groups).toEqual([['a', 'b'], ['c']]);
});

test('fails a group as one where outages cannot be told, and goes on with the next', async () => {
  const { groups, add, commits } = recording({ bad: new Error('not storable') }, { knowsOutages: false });
  const results = Promise.all([add('a'), add('bad'), add('a')]);
  await commits.idle();
  expect(groups).toEqual([['a', 'bad'], ['a']]);
  expect(await results).toEqual(['not storable', 'not storable', true]);
});

test('gathers the items that a busy thread brings, and does not wait on an idle one', async () => {
  const groups: number[][] = [];
  const write = async (items: number[]) => void groups.push(items);
  const commits = new GroupCommit<number, void>({ write, sizeOf: () => 1, maxSize: 100, gatherMs: 3_600_000 });
  const addInBusyTurns = (item: number) => {
    void commits.add(item);
    for (const until = performance.now() + 1; performance.now() < until;);
    if (item < 5) setImmediate(addInBusyTurns, item + 1);
  };
  addInBusyTurns(1);
  await commits.idle();
  expect(groups).toEqual([[1, 2, 3, 4, 5]]);
});
