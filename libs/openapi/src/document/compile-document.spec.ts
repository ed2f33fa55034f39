import { parseJson } from '@toolgate/exact-json';
import { compileDocument } from './compile-document';
import { liftDocuments } from './lift-documents';

function compile(document: object | string, supplied: string[] = []) {
  const text = typeof document === 'string' ? document : JSON.stringify({ openapi: '3.0.3', ...document });
  const { tools, leftOut, digest } = compileDocument(text, { supplied, maxTools: 100 });
  const byName: any = Object.fromEntries(tools.map(({ name, definition }) => [name, parseJson(definition)]));
  return { tools: byName, leftOut, digest };
}

const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const taking = (schema: object, type = 'application/json') => ({ requestBody: { content: { [type]: { schema } } } });
const inputOf = (schema: object, schemas = {}) =>
  compile({ paths: { '/a': { post: taking(schema) } }, components: { schemas } }).tools.post_a.inputSchema;

test('names come from the id or the route, and hints from the method', () => {
  const { tools } = compile({
    paths: {
      '/pets/{id}': {
        get: { operationId: '取得' },
        put: { operationId: 'pets/put ö' },
        post: { operationId: 'get_pets' },
      },
    },
  });
  expect(Object.entries(tools).map(([name, { annotations }]: any) => [name, Object.values(annotations)])).toEqual([
    ['get_pets', [false, true, false]],
    ['get_pets_by_id', [true, false, true]],
    ['pets_put__', [false, true, true]],
  ]);
});

test('an operation that cannot be offered is listed with the reason, and the rest stay', () => {
  const { tools, leftOut } = compile({
    paths: {
      '/ok': { get: { operationId: 'a/b' }, put: { operationId: 'a_b' }, trace: {} },
      '/xml': { post: taking({ type: 'object' }, 'application/xml') },
      '/far': {
        post: taking({ $ref: 'https://example.com/a.json' }),
        put: taking(ref('None')),
        patch: taking(ref('Loop')),
      },
      '/../up': { get: {} },
    },
    components: { schemas: { Loop: ref('Loop') } },
  });
  expect(Object.keys(tools)).toEqual(['a_b']);
  const reasons = [
    'same name',
    'credentials',
    'application/xml',
    'outside',
    'not in the',
    'back to itself',
    'stay under',
  ];
  expect(leftOut).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
});

test('no argument stands for a credential, a routing header, or what the source fills', () => {
  const names = {
    header: ['Authorization', 'Host', 'X-Sesame', 'X_Api_Key', 'X-HTTP-Method-Override', 'X-Team', 'Idempotency-Key'],
    query: ['pass', 'access_token', 'page_token'],
    cookie: ['JSESSIONID', 'theme'],
  };
  const parameters = Object.entries(names).flatMap(([at, all]) => all.map((name) => ({ name, in: at })));
  const key = (at: string, name: string) => ({ type: 'apiKey', in: at, name });
  const components = { securitySchemes: { a: key('header', 'x-sesame'), b: key('query', 'pass') } };
  const { tools } = compile({ paths: { '/a': { get: { parameters } } }, components }, ['header x-team']);
  expect(Object.keys(tools.get_a.inputSchema.properties)).toEqual(['page_token', 'Idempotency-Key', 'theme']);
});

test("a path's parameters are merged, and names that collide are told apart", () => {
  const query = (name: string, required = false) => ({ name, in: 'query', required });
  const post = { parameters: [query('id', true), query('body')], ...taking({ type: 'array' }) };
  const { inputSchema } = compile({ paths: { '/a/{id}': { parameters: [query('id')], post } } }).tools.post_a_by_id;
  expect(Object.keys(inputSchema.properties)).toEqual(['id', 'id_query', 'body_query', 'body']);
  expect(inputSchema.required).toEqual(['id', 'id_query']);
});

test("OpenAPI's own keywords become JSON Schema, and what is read-only is left out", () => {
  const Base = { properties: { id: { readOnly: true }, kind: { type: 'string', enum: ['a'], nullable: true } } };
  const size = { type: 'number', minimum: 0, exclusiveMinimum: true, 'x-unit': 'cm' };
  expect(inputOf({ allOf: [ref('Base'), { required: ['id', 'size'], properties: { size } }] }, { Base })).toEqual(
    expect.objectContaining({
      properties: {
        body: {
          allOf: [
            { properties: { kind: { type: ['string', 'null'], enum: ['a', null] } } },
            { required: ['size'], properties: { size: { type: 'number', exclusiveMinimum: 0 } } },
          ],
        },
      },
    }),
  );
});

test('cycles and shared schemas stay references, so that nothing grows exponentially', () => {
  const Node = { properties: { next: ref('Node') } };
  expect(inputOf(ref('Node'), { Node })).toMatchObject({
    properties: { body: { $ref: '#/$defs/Node' } },
    $defs: { Node: { properties: { next: { $ref: '#/$defs/Node' } } } },
  });
  const level = (at: number) => [`S${at}`, at === 60 ? {} : { allOf: [ref(`S${at + 1}`), ref(`S${at + 1}`)] }];
  const schemas = Object.fromEntries(Array.from({ length: 61 }, (_, at) => level(at)));
  expect(JSON.stringify(inputOf(ref('S0'), schemas)).length).toBeLessThan(10_000);
});

const YAML = `swagger: 2.0
x-shared: &shared { in: query, type: integer }
paths:
  /a:
    get:
      parameters:
        - <<: *shared
          name: n
          maximum: 9223372036854775807
`;

test('JSON and YAML give the same tools however they were saved, with every digit', () => {
  const json =
    '{"swagger":"2.0","paths":{"/a":{"get":{"parameters":[{"name":"n","maximum":9223372036854775807,"type":"integer","in":"query"}]}}}}';
  expect(compile(YAML).tools.get_a.inputSchema.properties.n.maximum).toBe(9223372036854775807n);
  const saved = [json, `\uFEFF${json}`, json.replace(/}$/, ',}'), `\uFEFF---\r\n${YAML.replaceAll('\n', '\r\n')}`];
  expect(saved.map((text) => compile(text).digest)).toEqual(saved.map(() => compile(YAML).digest));
});

const bomb = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`).join('\n');

test.each([
  ['', 'is empty'],
  ['<!doctype html>', 'web page'],
  ['{"paths":{}}', "no 'openapi' or 'swagger'"],
  ['openapi: 4.0.0', "the version '4.0.0'"],
  ['{\n// mine\n"openapi":"3.0.0"}', 'comment, which JSON does not take, on line 2'],
  ['```yaml\nopenapi: 3.0.0\n```', "Markdown's ``` on line 1"],
  ['openapi: 3.0.0\npaths:\n\u00a0\u00a0/a: {}', 'no-break space, as text pasted from a page may, on line 3'],
  ['{\n"openapi": "3.0.0"\n"paths": {}}', 'not valid JSON on line 3'],
  [`${YAML}  /a: {}`, 'line 10'],
  [`a0: &a0 1\n${bomb}`, 'aliases'],
  ['a: &a [*a]', 'holds itself'],
])('a text that is no document is refused with the cause: %#', (text, cause) => {
  expect(() => compile(text)).toThrow(cause);
});

test('documents are lifted out of a body as they were written', () => {
  const body = '{"s":{"a":{"document":{"n": 9007199254740993},"b":1},"c":{"document":"x: 1\\n"},"d":{"document":7}}}';
  expect(liftDocuments(body, ['s', '*', 'document'])).toEqual({
    rest: '{"s":{"a":{"document":null,"b":1},"c":{"document":null},"d":{"document":7}}}',
    documents: [
      { path: ['s', 'a', 'document'], text: '{"n": 9007199254740993}' },
      { path: ['s', 'c', 'document'], text: 'x: 1\n' },
    ],
  });
});
