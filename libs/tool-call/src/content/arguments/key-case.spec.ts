import type { Rule } from '@toolgate/contracts';
import { argumentsRead } from '@toolgate/decision';
import { parseArguments, type JsonObject } from '@toolgate/exact-json';
import { checkArguments } from '.';

const rule = (when: string, tool = 'refund'): Rule => ({
  name: 'r',
  tools: [`desk/${tool}`],
  when,
  effect: 'deny',
  message: null,
});
const check = (schema: JsonObject, args: string, ...rules: Rule[]) =>
  checkArguments(schema, parseArguments(args), argumentsRead(rules, 'desk', 'refund'));

const money = { properties: { amount: { type: 'number' } } };

describe('a key in another case', () => {
  it('is refused with the spelling that was meant', () => {
    expect(check(money, '{"amount":1,"Amount":4200}')).toBe(
      "The arguments do not fit the tool's input schema: 'Amount' must be spelled 'amount'.",
    );
    expect(check(money, '{"amount":1,"note":{"Amount":2}}')).toBeNull();
  });

  it.each<[string, JsonObject, string]>([
    ['properties', money, '{"AMOUNT":1}'],
    ['required', { required: ['amount'] }, '{"amount":1,"AMOUNT":1}'],
    ['items', { items: money }, '[{"amount":1},{"AMOUNT":1}]'],
    ['prefixItems', { prefixItems: [money] }, '[{"AMOUNT":1}]'],
    ['additionalProperties', { additionalProperties: money }, '{"x":{"AMOUNT":1}}'],
    ['patternProperties', { patternProperties: { '^x': money } }, '{"x":{"AMOUNT":1}}'],
    ['allOf', { allOf: [{}, money] }, '{"AMOUNT":1}'],
    ['anyOf', { anyOf: [{ type: 'null' }, { oneOf: [money] }] }, '{"AMOUNT":1}'],
    ['then', { if: {}, then: money }, '{"AMOUNT":1}'],
    ['dependentSchemas', { dependentSchemas: { x: money } }, '{"x":1,"AMOUNT":1}'],
    ['a pointer', { $ref: '#/properties/v/$defs/a~1b%20c', $defs: { 'a/b c': money } }, '{"AMOUNT":1}'],
    ['an anchor', { $ref: '#m', $defs: { m: { $anchor: 'm', ...money } } }, '{"AMOUNT":1}'],
    [
      'an $id',
      { $ref: 'urn:m', $defs: { m: { $id: 'urn:m', $ref: '#/$defs/n', $defs: { n: money } } } },
      '{"AMOUNT":1}',
    ],
    ['recursion', { ...money, items: { $ref: '#/properties/v' } }, '[[[{"AMOUNT":1}]]]'],
    ['a schema that will not compile', { ...money, type: 'text', allOf: [{ $ref: '#/properties/v' }] }, '{"AMOUNT":1}'],
  ])('is found through %s', (_, v, value) => {
    expect(check({ properties: { v } }, `{"v":${value}}`)).toMatch(/'v.*AMOUNT' must be spelled 'v.*amount'/);
    expect(check({ properties: { v } }, `{"v":${value.replace('AMOUNT', 'other')}}`)).toBeNull();
  });

  it.each([
    ['sku', 's\u212au', true],
    ['sku', 'ſku', true],
    ['id', 'İd', true],
    ['οδος', 'ΟΔΟΣ', true],
    ['größe', 'GRÖẞE', true],
    ['masse', 'maße', false],
  ])('%s and %s: %s', (name, key, refused) => {
    expect(check({ properties: { [name]: {} } }, `{"${key}":1}`) !== null).toBe(refused);
  });

  it('is allowed when the schema declares it too', () => {
    expect(check({ properties: { id: {}, ID: {} } }, '{"id":1,"ID":2}', rule('has(args.id)'))).toBeNull();
  });

  it('is refused beside its twin when neither is declared, except in a map', () => {
    expect(check({}, '{"amount":1,"Amount":2}')).toContain("'amount' and 'Amount' differ only in case");
    expect(check({ properties: { v: money } }, '{"v":{"x":1,"X":2}}')).toContain("'v.x' and 'v.X' differ");
    expect(check({ additionalProperties: { type: 'number' } }, '{"x":1,"X":2}')).toBeNull();
    expect(check({ properties: { env: { type: 'object' } } }, '{"env":{"proxy":1,"PROXY":2}}')).toBeNull();
  });

  it('is refused when only a rule names the key', () => {
    const rules = [
      rule('has(args.amount)'),
      rule('args.o.l.exists(x, x.n > 1) || args.o[args.k].m'),
      rule('args.p', 'find'),
    ];
    expect(check({}, '{"Amount":4200}', ...rules)).toContain("'Amount' must be spelled 'amount'");
    expect(check({}, '{"o":{"l":[{"n":1,"N":2}]}}', ...rules)).toContain("'o.l[0].N' must be spelled 'o.l[0].n'");
    expect(check({}, '{"o":{"l":{"M":2}}}', ...rules)).toContain("'o.l.M' must be spelled 'o.l.m'");
    expect(check({}, '{"amount":1,"o":{"l":[{"n":1}]},"P":1}', ...rules)).toBeNull();
  });

  it('is looked for in a large tree of a recursive schema', () => {
    const schema = { properties: { left: { $ref: '#' }, right: { $ref: '#' }, ...money.properties } };
    const tree = (depth: number): object => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : {});
    expect(check(schema, JSON.stringify({ left: tree(15), right: { Amount: 1 } }))).toContain("'right.Amount' must");
  });
});
