import fc from 'fast-check';
import { mayOwnName, nameTools, qualifiedName, type ToolRef } from '.';

const LEGAL = /^[a-zA-Z0-9_-]{1,64}$/;
const named = (...pairs: [string, string][]) => nameTools(pairs.map(([label, tool]) => ({ label, tool })));

describe('nameTools', () => {
  it('prefixes every tool and leaves a legal name alone', () => {
    expect(named(['kb', 'find'], ['web', 'find'], ['a_', 'x'], ['depot', 'x'.repeat(57)])).toEqual([
      'kb__find',
      'web__find',
      'a___x',
      `depot__${'x'.repeat(57)}`,
    ]);
  });

  it('shortens a name past 64 characters', () => {
    expect(named(['depot', 'x'.repeat(58)])[0]).toMatch(/^depot__x{48}_[0-9a-f]{8}$/);
    expect(named(['l'.repeat(70), 'refund'])[0]).toMatch(/^l{47}__refund_[0-9a-f]{8}$/);
  });

  it('replaces characters that providers refuse', () => {
    expect(named(['depot', 'shelf.count'])[0]).toMatch(/^depot__shelf_count_[0-9a-f]{8}$/);
    expect(named(['depot', 'count\n'])[0]).toMatch(/^depot__count__[0-9a-f]{8}$/);
  });

  it('tells apart names that differ only in where the separator falls', () => {
    const names = named(['a', 'b__c'], ['a__b', 'c'], ['a_', 'x'], ['a', '_x']);
    expect(new Set(names).size).toBe(4);
    expect(names).not.toContain('a__b__c');
  });

  it('keeps names distinct that cleaning would merge', () => {
    const [dotted, plain] = named(['s', 'bin.clear'], ['s', 'bin_clear']);
    expect(plain).toBe('s__bin_clear');
    expect(dotted).toBe(named(['s', 'bin.clear'])[0]);
    expect(dotted).not.toBe(plain);
  });

  it('does not let a tool take over the suffixed name of another', () => {
    const [owned] = named(['s', 'bin.clear']) as [string];
    const [thief, owner] = named(['s', owned.slice('s__'.length)], ['s', 'bin.clear']);
    expect(owner).toBe(owned);
    expect(thief).not.toBe(owned);
    expect(thief).toMatch(LEGAL);
  });

  it('gives legal, unique, stable and reversible names to any catalog', () => {
    const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 4 });
    const ref = fc.record({
      label: text('a', '_', '-', 'L'.repeat(30)),
      tool: text('a', '_', '.', '/', '\n', 'é', '🙂', '\ud800', 't'.repeat(30)),
    });
    const catalog = fc.uniqueArray(ref, { selector: ({ label, tool }) => `${label}/${tool}`, size: 'medium' });
    const orders = catalog.chain((tools) =>
      fc.tuple(fc.constant(tools), fc.shuffledSubarray(tools, { minLength: tools.length })),
    );
    fc.assert(
      fc.property(orders, ([tools, shuffled]) => {
        const names = nameTools(tools);
        const table = new Map<string, ToolRef | undefined>(names.map((name, index) => [name, tools[index]]));
        expect(names.filter((name) => !LEGAL.test(name))).toEqual([]);
        expect(table.size).toBe(tools.length);
        expect(nameTools(shuffled).map((name) => table.get(name))).toEqual(shuffled);

        const plain = tools.map(({ label, tool }) => qualifiedName(label, tool));
        const kept = plain.filter((name) => LEGAL.test(name) && plain.indexOf(name) === plain.lastIndexOf(name));
        expect(names.filter((name, index) => name === plain[index])).toEqual(kept);
      }),
      { seed: 5, numRuns: 150 },
    );
  });
});

describe('mayOwnName', () => {
  it('holds for the source of every name', () => {
    const label = fc.stringMatching(/^[a_]{1,64}$/, { size: 'max' });
    const tool = fc.stringMatching(/^[a_.]{1,70}$/, { size: 'max' });
    const holds = fc.property(fc.array(fc.record({ label, tool })), (tools) =>
      nameTools(tools).every((name, index) => mayOwnName(tools[index]!.label, name)),
    );
    fc.assert(holds, { seed: 3 });
  });

  it('rules out other sources', () => {
    const owners = ['a', 'a__b', 'ab', 'b'].filter((label) => mayOwnName(label, 'a__b__c'));
    expect(owners).toEqual(['a', 'a__b']);
  });
});
