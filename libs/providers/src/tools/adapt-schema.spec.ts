import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { checkSchema } from '@toolgate/testing';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { adaptSchema } from './adapt-schema';
import { UnusableSchema } from './unusable-schema';

const standard = (schema: JsonObject) => adaptSchema(schema, { schema_profile: 'standard', empty_properties: true });
const gemini = (schema: JsonObject) => adaptSchema(schema, { schema_profile: 'gemini', empty_properties: false });
const object = (properties: JsonObject, more: JsonObject = {}): JsonObject => ({ type: 'object', properties, ...more });
const text = { type: 'string' };

const recursive = object(
  { root: { $ref: '#/$defs/N' } },
  { $defs: { N: object({ name: text, next: { $ref: '#/$defs/N' } }) } },
);
const doubling = object(
  { root: { $ref: '#/$defs/D0' } },
  {
    $defs: Object.fromEntries(
      Array.from({ length: 25 }, (_, n) => [
        `D${n}`,
        n === 24 ? text : object({ a: { $ref: `#/$defs/D${n + 1}` }, b: { $ref: `#/$defs/D${n + 1}` } }),
      ]),
    ),
  },
);

describe('the standard profile', () => {
  it('passes a whole schema on byte for byte, references and unknown keywords included', () => {
    const rich = object(
      { s: { $ref: '#/$defs/a~1b' }, type: { const: { type: 'array' } } },
      { $defs: { 'a/b': text }, 'x-ui': 1, additionalProperties: false },
    );
    for (const schema of [rich, recursive, doubling]) {
      expect(stringifyJson(standard(schema))).toBe(stringifyJson({ schema, losses: [] }));
    }
  });

  it('gives a tool with no parameters empty properties, unless the provider refuses them', () => {
    expect([standard({ type: 'object' }).schema, standard({}).schema]).toEqual([object({}), object({})]);
    expect(gemini(object({})).schema).toEqual({ type: 'object' });
  });

  it('keeps items, and adds them where missing at every depth', () => {
    const shape = (more: JsonObject) =>
      object(
        {
          kept: { type: 'array', items: text },
          deep: { type: 'array', items: { anyOf: [{ type: ['array', 'null'], ...more }] } },
        },
        { $defs: { L: { type: 'array', ...more } }, additionalProperties: { type: 'array', ...more } },
      );
    expect(standard(shape({})).schema).toEqual(shape({ items: {} }));
    expect(standard(object({ pair: { type: 'array', items: [text, text] } })).schema).toEqual(
      object({ pair: { type: 'array', prefixItems: [text, text], items: {} } }),
    );
  });

  it('merges a union at the root, requiring only what every branch requires', () => {
    const branch = (kind: string) => object({ kind: { const: kind }, [kind]: text }, { required: ['kind', kind] });
    const { schema, losses } = standard({
      oneOf: [branch('id'), { $ref: '#/$defs/B' }, { type: 'null' }],
      $defs: { B: branch('mail') },
    });
    expect(schema).toMatchObject(
      object({ kind: { anyOf: [{ const: 'id' }, { const: 'mail' }] }, id: text, mail: text }, { required: ['kind'] }),
    );
    expect(losses).toHaveLength(1);
  });

  it('loosens a reference that leads nowhere', () => {
    expect(
      standard(object({ a: { $ref: '#/$defs/constructor', title: 'A' }, b: { $ref: 'other.json' } }, { $defs: {} })),
    ).toEqual({
      schema: object({ a: { title: 'A' }, b: {} }, { $defs: {} }),
      losses: ['a reference leads nowhere'],
    });
  });

  it.each<JsonObject>([text, { anyOf: [text] }, { $ref: '#' }, { $ref: '#/none' }])(
    'cannot use the root %j',
    (schema) => {
      expect(() => standard(schema)).toThrow(UnusableSchema);
    },
  );
});

describe('the gemini profile', () => {
  it.each<[JsonObject, JsonObject]>([
    [
      { $ref: '#/$defs/S', description: 'd' },
      { type: 'string', maxLength: 3, description: 'd' },
    ],
    [{ const: 'a' }, { type: 'string', enum: ['a'] }],
    [
      { type: 'integer', enum: [1, 2] },
      { type: 'integer', description: 'One of: [1,2]' },
    ],
    [
      { type: ['string', 'null'], format: 'uri' },
      { type: 'string', nullable: true },
    ],
    [{ anyOf: [text, { type: 'null' }] }, { type: 'string', nullable: true }],
    [{ oneOf: [text, { type: 'array' }] }, { anyOf: [text, { type: 'array', items: {} }] }],
    [{ type: ['string', 'array'], items: text }, { anyOf: [text, { type: 'array', items: text }] }],
    [{ type: '', additionalProperties: false }, {}],
    [{ allOf: [object({ a: text }), { required: ['a'] }] }, object({ a: text }, { required: ['a'] })],
    [object({ a: text }, { required: ['a', 'ghost'] }), object({ a: text }, { required: ['a'] })],
  ])('converts %j', (given, expected) => {
    expect(gemini(object({ const: given }, { $defs: { S: { type: 'string', maxLength: 3 } } })).schema).toEqual(
      object({ const: expected }),
    );
  });

  it('bounds the inlining of recursive and of doubling references', () => {
    expect(gemini(recursive).schema).toEqual(object({ root: object({ name: text, next: { type: 'object' } }) }));
    const { schema, losses } = gemini(doubling);
    expect(stringifyJson(schema).length).toBeLessThan(50_000);
    expect(schema).toHaveProperty('properties.root.properties.a.properties.b.type', 'object');
    expect(losses).toHaveLength(1);
  });
});

describe('any schema', () => {
  const names = fc.constantFrom('a', 'b', 'items', '__proto__');
  const types = fc.constantFrom('object', 'array', 'string', 'integer', 'null');
  const { node } = fc.letrec<{ node: any; child: any }>((tie) => ({
    child: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom<any>(true, {}, text, { type: 'array' }, { $ref: '#/$defs/D' }, { $ref: '#/gone' }),
      tie('node'),
    ),
    node: fc.record(
      {
        type: fc.oneof(fc.constant('object'), types, fc.uniqueArray(types, { minLength: 1 })),
        properties: fc.dictionary(names, tie('child'), { maxKeys: 2, noNullPrototype: true }),
        required: fc.uniqueArray(names, { maxLength: 2 }),
        items: fc.oneof(tie('child'), fc.array(tie('child'), { minLength: 1, maxLength: 2 })),
        anyOf: fc.array(tie('child'), { minLength: 1, maxLength: 2 }),
        allOf: fc.array(tie('child'), { minLength: 1, maxLength: 1 }),
        enum: fc.constantFrom(['x'], [1, null]),
      },
      { requiredKeys: [], noNullPrototype: true },
    ),
  }));
  const schemas = fc
    .tuple(node, node, fc.boolean())
    .map(([root, D, nested]) => ({ ...(nested ? object({ root }) : root), $defs: { D } }));

  it.each([
    ['standard', standard],
    ['gemini', gemini],
  ] as const)('is unusable or passes a strict %s provider, and is never changed in place', (profile, adapt) => {
    let usable = 0;
    fc.assert(
      fc.property(schemas, (original) => {
        const before = stringifyJson(original);
        try {
          checkSchema('tool', adapt(original).schema, profile);
          usable++;
        } catch (error) {
          if (!(error instanceof UnusableSchema)) throw error;
        }
        expect(stringifyJson(original)).toBe(before);
      }),
      { seed: 6, numRuns: 300 },
    );
    expect(usable).toBeGreaterThan(50);
  });

  it('still admits every input that a union at the root admitted', () => {
    const field = fc.constantFrom('a', 'b', 'c');
    const kind = fc.constantFrom('string', 'integer');
    const ajv = new Ajv();
    fc.assert(
      fc.property(fc.array(fc.dictionary(field, kind), { minLength: 1, maxLength: 3 }), (shapes) => {
        const anyOf = shapes.map((shape) =>
          object(Object.fromEntries(Object.entries(shape).map(([name, type]) => [name, { type }])), {
            required: Object.keys(shape),
          }),
        );
        const admits = ajv.compile(standard({ anyOf }).schema);
        for (const shape of shapes) {
          expect(
            admits(Object.fromEntries(Object.entries(shape).map(([name, type]) => [name, type === 'string' ? '' : 1]))),
          ).toBe(true);
        }
      }),
      { seed: 10, numRuns: 50 },
    );
  });
});
