import { hintsFor } from '@toolgate/decision';
import { listingDigest } from '@toolgate/discovery';
import { withToolMemory } from './report-catalog';

const target = { tenant: 'acme', kind: 'stdio', command: 'desk' } as const;

function listing(fingerprint: string, personal = false): any {
  const annotations = { readOnlyHint: true };
  const tool = { name: 'refund', description: '', inputSchema: {}, annotations, definition: {}, fingerprint };
  return { target, personal, catalog: { tools: [tool] } };
}

const memory = (listed: string) => ({
  pins: ['a'],
  known_tools: [],
  listing: listingDigest([{ fingerprint: listed }]),
});
const source = (more: object = {}): any => ({
  label: 'desk',
  pin: false,
  pins: null,
  known_tools: [],
  listing: null,
  ...more,
});

function policyApp(answer: () => any) {
  const reports: unknown[] = [];
  return { reports, feed: { reportCatalog: async (report: unknown) => (reports.push(report), answer()) } };
}

test('concurrent first requests share one report, and later ones make none', async () => {
  const [app, stored, first] = [policyApp(() => memory('a')), source(), listing('a')];
  const loaded = await Promise.all([1, 2].map(async () => withToolMemory(app, stored, first, true)));
  expect(loaded.map(({ pins }) => pins)).toEqual([['a'], ['a']]);
  for (const again of [first, listing('a'), listing('a', true)]) await withToolMemory(app, stored, again, true);
  expect(app.reports).toHaveLength(1);
});

test("a cached list is not reported against another gateway's newer one, and a fresh list is", async () => {
  const [app, cached] = [policyApp(() => memory('a')), listing('a')];
  await withToolMemory(app, source(memory('a')), cached, true);
  await withToolMemory(app, source(memory('b')), cached, false);
  expect(app.reports).toHaveLength(0);
  await withToolMemory(app, source(memory('b')), cached, true);
  expect(app.reports).toHaveLength(1);
});

test('a failed report trusts no new hint, and stops only a pinned source that has no pins', async () => {
  const app = policyApp(() => Promise.reject(new Error('down')));
  const hints = async (stored: any, seen: any) =>
    hintsFor(await withToolMemory(app, stored, seen, true), seen.catalog.tools[0]);
  expect(await hints(source(), listing('a'))).toMatchObject({ readOnlyHint: false, destructiveHint: true });
  expect(await hints(source(memory('a')), listing('b'))).toEqual({});
  expect(await hints(source(memory('b')), listing('a'))).toEqual({ readOnlyHint: true });
  await expect(hints(source({ pin: true }), listing('a'))).rejects.toThrow('down');
});
