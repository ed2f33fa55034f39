import { parseArguments, parseJson, type JsonObject } from '@toolgate/exact-json';
import { checkArguments } from '.';

const check = (schema: JsonObject, args: string) => checkArguments(schema, parseArguments(args));
const field = (schema: string, root: JsonObject = {}): JsonObject => ({
  ...root,
  type: 'object',
  properties: { v: parseJson(schema) },
});

describe('checkArguments', () => {
  it('names each thing to correct', () => {
    const schema = {
      type: 'object',
      required: ['id'],
      additionalProperties: false,
      properties: { unit: { enum: ['kg', 'lb'] }, items: { items: { properties: { n: { type: 'integer' } } } } },
    };
    expect(check(schema, '{"unit":"g","items":[{"n":"1"}],"extra":1}')).toBe(
      `The arguments do not fit the tool's input schema: 'id' is required; 'extra' is not allowed; ` +
        `'unit' must be one of "kg", "lb"; 'items[0].n' must be integer.`,
    );
  });

  it('stays brief however much is wrong', () => {
    const schema = field(JSON.stringify({ items: { enum: Array.from({ length: 5000 }, (_, n) => `value${n}`) } }));
    const message = check(schema, JSON.stringify({ v: Array(1000).fill('x') }));
    expect(message).toContain(`'v[0]' must be one of "value0"`);
    expect(message?.length).toBeLessThan(2500);
  });

  it('never changes the arguments', () => {
    const args = parseArguments('{"n":9007199254740993,"extra":"1"}');
    const schema = { properties: { n: { type: 'integer' }, unit: { default: 'kg' } } };
    expect(checkArguments(schema, args)).toBeNull();
    expect(args.value).toEqual({ n: 9007199254740993n, extra: '1' });
  });

  it.each([
    ['{"type":"integer"}', '123456789012345678901234567890', '"4200"'],
    ['{"maximum":9007199254740993}', '9007199254740993', '9007199254740994'],
    ['{"exclusiveMaximum":9223372036854775808}', '9223372036854775807', '9223372036854775808'],
    ['{"minimum":0,"exclusiveMinimum":true}', '1', '0'],
    ['{"enum":[9007199254740993]}', '9007199254740993', '9007199254740992'],
    ['{"maximum":1000}', '999.99999999999999999', '1000.00000000000001'],
    ['{"minimum":-0.10000000000000000002}', '-0.10000000000000000001', '-0.100000000000000000021'],
    ['{"exclusiveMinimum":0}', '1e-99999999999', '-1e-99999999999'],
    ['{"type":"integer"}', '9007199254740993.0', '1.00000000000000000001'],
    ['{"enum":[1.123456789012345678]}', '1.1234567890123456780', '1.123456789012345679'],
    ['{"multipleOf":0.01}', '19.989999999999998', '19.995000000000000001'],
    ['{"uniqueItems":true}', '[9007199254740992,9007199254740993]', '[{"a":1,"b":2},{"b":2,"a":1.0}]'],
    ['{"multipleOf":0.01}', '19.99', '19.995'],
    ['{"const":{"valueOf":1}}', '{"valueOf":1}', '{"valueOf":2}'],
    ['{"required":["constructor"]}', '{"constructor":1}', '{}'],
    ['{"properties":{"toString":{"type":"string"}}}', '{}', '{"toString":1}'],
    ['{"type":"string","nullable":true}', 'null', '1'],
    ['{"format":"email"}', '"a@example.com"', '"nobody"'],
    ['{"format":"date-time"}', '"2030-01-01T00:00:00Z"', '"tomorrow"'],
    ['{"type":"string","format":"shelf-code","x-note":1}', '"x"', '1'],
    ['{"pattern":"^(a+)+$"}', '"aaa"', `"${'a'.repeat(200)}!"`],
    ['{"pattern":"^\\\\u00e9\\\\s[\\\\s\\\\p{L}]+$"}', '"é\u3000山\u00a0田"', '"é1"'],
    ['{"allOf":[{"pattern":"a"},{"pattern":"b"}]}', '"ab"', '"aa"'],
    ['{"type":"string","pattern":"^(?!x)"}', '"y"', '1'],
    ['{"type":"string","not":{"pattern":"^(?=x)"}}', '"y"', '1'],
    [`{"type":"string","pattern":"(?:${'ab'.repeat(490)}){1000}"}`, '"y"', '1'],
    ['{"prefixItems":[{"type":"string"}],"items":false}', '["a"]', '["a","b"]'],
    ['{"items":[{"type":"string"}]}', '["a",1]', '[1]'],
    ['{"type":"object","properties":{"v":{"$ref":"#/properties/v"}}}', '{"v":{"v":{}}}', '{"v":{"v":1}}'],
  ])('%s takes %s', (text, good, bad) => {
    const schema = field(text);
    expect(check(schema, `{"v":${good}}`)).toBeNull();
    expect(check(schema, `{"v":${bad}}`)).toContain("'v");
  });

  it.each([
    ['https://json-schema.org/draft/2020-12/schema', true, true],
    ['https://json-schema.org/draft/2019-09/schema', false, true],
    ['http://json-schema.org/draft-07/schema#', false, false],
    ['http://json-schema.org/draft-04/schema#', false, false],
  ])('follows the dialect %s', ($schema, knowsPrefixItems, knowsUnevaluated) => {
    const root = { $schema, id: 'old', unevaluatedProperties: false };
    const schema = field('{"type":"array","prefixItems":[{"type":"string"}]}', root);
    expect(check(schema, '{"v":1}')).toContain('must be array');
    expect(check(schema, '{"v":[1]}') !== null).toBe(knowsPrefixItems);
    expect(check(schema, '{"w":1}') !== null).toBe(knowsUnevaluated);
  });

  it('shares no $id between schemas', () => {
    expect(check(field('{"type":"string"}', { $id: 'urn:x:a' }), '{"v":1}')).toContain('must be string');
    expect(check(field('{"type":"number"}', { $id: 'urn:x:a' }), '{"v":""}')).toContain('must be number');
    expect(check({ $ref: 'urn:x:a' }, '{"v":[]}')).toBeNull();
  });

  it('checks a schema marked $async like any other', () => {
    expect(check(field('{"type":"string"}', { $async: true }), '{"v":1}')).toContain('must be string');
  });

  it.each(['{"type":"text"}', '{"$ref":"https://schemas.invalid/a.json"}', '{"$ref":"#/properties/v"}'])(
    'leaves a tool usable when %s will not compile',
    (text) => expect(check(field(text), '{"v":1}')).toBeNull(),
  );

  it('finds a repeat in a large array', () => {
    const items = Array.from({ length: 5000 }, (_, n) => ({ n: n % 4999 }));
    expect(check(field('{"uniqueItems":true}'), JSON.stringify({ v: items }))).toContain('must not repeat');
  });

  it('gives up on an exponential schema, and still checks its easy cases', () => {
    const $defs: JsonObject = { d40: { type: 'string' } };
    for (let n = 0; n < 40; n++) $defs[`d${n}`] = { anyOf: Array(2).fill({ $ref: `#/$defs/d${n + 1}` }) };
    const schema = field('{"$ref":"#/$defs/d0"}', { $defs, required: ['v'] });

    expect(check(schema, '{"v":1}')).toBeNull();
    expect(check(schema, '{}')).toContain("'v' is required");
  });
});
