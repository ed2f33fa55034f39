import { stringifyJson, TooManyValues } from '@toolgate/exact-json';
import { parseBody } from './parse-body';

const half = `{"a":[${'{},'.repeat(500_000)}0]}`;
const packed = Buffer.from(half).toString('base64url');

describe('parseBody', () => {
  it.each([
    ['arguments', half],
    ['id', `mcptoolu_tg1_${packed}`],
    ['encrypted_content', `tg1.${packed}`],
  ])('adds up the values inside each %s', (key, text) => {
    const item = { [key]: text };
    expect(parseBody(JSON.stringify({ input: [item, { content: half }] }))).toHaveProperty('input.length', 2);
    expect(() => parseBody(JSON.stringify({ input: [item, item] }))).toThrow(TooManyValues);
  });

  it('rounds settings, and not data', () => {
    expect(stringifyJson(parseBody('{"temperature":0.69999999999999996,"tools":[0.69999999999999996]}'))).toBe(
      '{"temperature":0.7,"tools":[0.69999999999999996]}',
    );
  });
});
