import fc from 'fast-check';
import { SecretBox } from './secret-box';

const [older, newer] = [1, 2].map((byte) => Buffer.alloc(32, byte).toString('base64')) as [string, string];

test('opens what it sealed, and only in the same context', () => {
  const box = new SecretBox([older]);
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), fc.string(), (text, context) => {
      const sealed = box.seal(text, context);
      expect(box.open(sealed, context)).toBe(text);
      expect(box.seal(text, context)).not.toBe(sealed);
      expect(() => box.open(sealed, `${context}x`)).toThrow('altered or moved');
    }),
    { seed: 1 },
  );
});

test('refuses a value with any byte changed or cut', () => {
  const box = new SecretBox([older]);
  const bytes = Buffer.from(box.seal('secret', 'here').slice(box.prefix.length), 'base64');
  for (let index = 0; index < bytes.length; index++) {
    for (const damaged of [bytes.map((byte, at) => (at === index ? byte ^ 1 : byte)), bytes.subarray(0, index)]) {
      expect(() => box.open(box.prefix + Buffer.from(damaged).toString('base64'), 'here')).toThrow('altered or moved');
    }
  }
});

test('seals under the newest key and opens under any of the list', () => {
  const both = new SecretBox([newer, older]);
  expect(both.open(new SecretBox([older]).seal('old', ''), '')).toBe('old');
  expect(new SecretBox([newer]).open(both.seal('new', ''), '')).toBe('new');
  expect(() => new SecretBox([older]).open(both.seal('new', ''), '')).toThrow('TOOLGATE_SECRET_KEY');
});
