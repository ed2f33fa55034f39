import { parseArguments } from '@toolgate/exact-json';
import fc from 'fast-check';
import { compileDocument } from '../document/compile-document';
import { PLAN_KEY } from '../plan/request-plan';
import { buildRequest } from './build-request';

const BASE = { url: 'https://api.test/v1/', headers: {} };

function builder(path: string, post: object, root: object = { openapi: '3.1.0' }, base = BASE) {
  const text = JSON.stringify({ ...root, paths: { [path]: { post } } });
  const [tool] = compileDocument(text, { supplied: [], maxTools: 1 }).tools;
  const plan = JSON.parse(tool!.definition)._meta[PLAN_KEY];
  return (args: object | string) =>
    buildRequest(plan, parseArguments(typeof args === 'string' ? args : JSON.stringify(args)), base);
}

const VALUES = ['a b', [1, 2], { r: 1, g: 2 }];

test.each([
  ['path', 'simple', false, ['/a%20b', '/1,2', '/r,1,g,2']],
  ['path', 'simple', true, ['/a%20b', '/1,2', '/r=1,g=2']],
  ['path', 'label', false, ['/.a%20b', '/.1,2', '/.r,1,g,2']],
  ['path', 'label', true, ['/.a%20b', '/.1.2', '/.r=1.g=2']],
  ['path', 'matrix', false, ['/;c=a%20b', '/;c=1,2', '/;c=r,1,g,2']],
  ['path', 'matrix', true, ['/;c=a%20b', '/;c=1;c=2', '/;r=1;g=2']],
  ['query', undefined, undefined, ['/?c=a%20b', '/?c=1&c=2', '/?r=1&g=2']],
  ['query', 'form', false, ['/?c=a%20b', '/?c=1,2', '/?c=r,1,g,2']],
  ['query', 'spaceDelimited', undefined, ['/?c=a%20b', '/?c=1%202', '/?c=r%201%20g%202']],
  ['query', 'pipeDelimited', undefined, ['/?c=a%20b', '/?c=1%7C2', '/?c=r%7C1%7Cg%7C2']],
  ['query', 'deepObject', true, ['/?c=a%20b', '/?c%5B0%5D=1&c%5B1%5D=2', '/?c%5Br%5D=1&c%5Bg%5D=2']],
])('in a %s, the style %s with explode %s', (at, style, explode, ends) => {
  const build = builder(at === 'path' ? '/{c}' : '/', { parameters: [{ name: 'c', in: at, style, explode }] });
  expect(VALUES.map((c) => build({ c }).url)).toEqual(ends.map((end) => `https://api.test/v1${end}`));
});

test('numbers keep their digits everywhere', () => {
  const parameters = ['query', 'header', 'cookie'].map((at) => ({ name: at, in: at }));
  const build = builder('/{path}', { parameters, requestBody: { content: { 'application/json': {} } } });
  const n = '9007199254740993';
  expect(build(`{"path":${n},"query":${n},"header":${n},"cookie":${n},"body":[${n},1.10]}`)).toMatchObject({
    url: `https://api.test/v1/${n}?query=${n}`,
    headers: { header: n, cookie: `cookie=${n}`, 'content-type': 'application/json' },
    body: `[${n},1.10]`,
  });
});

test.each(['', '.', '..', '../a', 'a/../b', 'a\\..', '%2e%2E', '%252e%252e%252f', '..;', '/', [], null])(
  'a path argument of %j is refused',
  (id) => expect(() => builder('/pets/{id}/toys', {})({ id })).toThrow("The argument 'id' is part of a path"),
);

test('any other path argument stays one segment', () => {
  const build = builder('/pets/{id}/toys', {});
  const ids = fc
    .string({ unit: fc.constantFrom(...'./\\%2e?#;@ \ta$&') })
    .map((text) => `x${text.replaceAll('.', 'x.x')}`);
  const property = fc.property(ids, (id) => {
    fc.pre(!/%(25)*2e/.test(id));
    expect(new URL(build({ id }).url).pathname.split('/').map(decodeURIComponent)).toEqual([
      '',
      'v1',
      'pets',
      id,
      'toys',
    ]);
  });
  fc.assert(property, { seed: 1 });
});

test('no argument replaces a credential or another parameter, or adds a header', () => {
  const parameters = [
    ...['filter', 'limit'].map((name) => ({ name, in: 'query' })),
    { name: 'X-Note', in: 'header' },
    { name: 'prefs', in: 'cookie' },
  ];
  const base = { url: 'https://api.test/v1?code=s3', headers: { cookie: 'who=me' } };
  const build = builder('/a', { parameters }, undefined, base);
  for (const name of ['code', 'CODE[]', 'api_key', 'limit', '_method']) {
    expect(() => build({ filter: { [name]: 1 } })).toThrow('may not set');
  }
  expect(() => build({ prefs: { who: 'you' } })).toThrow('may not set');
  expect(() => build({ 'X-Note': 'a\r\nHost: b' })).toThrow('on one line');
  expect(() => build({ Authorization: 'a' })).toThrow('is not one of this tool');
  expect(build({ limit: '1&code=x', prefs: 'a; who=you' })).toMatchObject({
    url: 'https://api.test/v1/a?code=s3&limit=1%26code%3Dx',
    headers: { cookie: 'who=me; prefs=a%3B%20who%3Dyou' },
  });
});

const readForm = ({ body, headers }: any) => new Response(body, { headers }).formData();

test('a form is written by its encoding', async () => {
  const media = { schema: { type: 'object' }, encoding: { meta: { style: 'deepObject' }, ids: { explode: false } } };
  const build = builder('/a', { requestBody: { content: { 'application/x-www-form-urlencoded': media } } });
  const body = { name: 'a&b é', tags: ['x', 'y'], ids: [1, 2], meta: { k: 'v' }, plain: { k: 1 }, none: null };
  expect([...(await readForm(build({ body })))].map((pair) => pair.join(' = '))).toEqual([
    ...['name = a&b é', 'tags = x', 'tags = y', 'ids = 1,2', 'meta[k] = v', 'plain = {"k":1}'],
  ]);
});

test("a member of a form's exploded object cannot stand for another field", () => {
  const media = { schema: { properties: { amount: {}, more: {} } }, encoding: { more: { explode: true } } };
  const build = builder('/a', { requestBody: { content: { 'application/x-www-form-urlencoded': media } } });
  expect(build({ body: { more: { note: 1 } } }).body).toBe('note=1');
  expect(() => build({ body: { more: { amount: 1 } } })).toThrow("may not set 'amount'");
});

test("Swagger's collection formats and file uploads", async () => {
  const list = (name: string, at: string, collectionFormat?: string) => ({
    name,
    in: at,
    type: 'array',
    collectionFormat,
  });
  const files = ['text', 'bytes'].map((name) => ({ name, in: 'formData', type: 'file' }));
  const parameters = [list('a', 'query'), list('b', 'query', 'multi'), list('c', 'formData', 'pipes'), ...files];
  const body = { c: [1, 2], text: 'héllo', bytes: 'data:image/png;base64,AP8=' };
  const request = builder('/a', { parameters }, { swagger: '2.0', basePath: '/no' })({ a: [1, 2], b: [1, 2], body });
  expect(request.url).toBe('https://api.test/v1/a?a=1,2&b=1&b=2');
  const form: any = Object.fromEntries(await readForm(request));
  expect([form.c, await form.text.text(), form.bytes.type]).toEqual(['1|2', 'héllo', 'image/png']);
  expect([...new Uint8Array(await form.bytes.arrayBuffer())]).toEqual([0, 255]);
});
