import fc from 'fast-check';
import { cleanText, maskSecrets } from '.';

const tags = (text: string) => String.fromCodePoint(...[...text].map((char) => 0xe0000 + char.charCodeAt(0)));

describe('cleanText', () => {
  it.each([
    ['a family', '👨\u200d👩\u200d👧\u200d👦'],
    ['flags', `🇯🇵🏳\ufe0f\u200d🌈🏴${tags('gbsct\x7f')}`],
    ['a keycap and a heart', '1\ufe0f\u20e3❤\ufe0f'],
    ['Persian', 'می\u200cخواهم'],
    ['Hebrew with a direction mark', 'שלום C++\u200e!'],
    ['Hindi', 'क्\u200dष'],
    ['Thai', 'สวัสดี\u200bครับ'],
    ['a kanji variant', '葛\u{e0100}'],
    ['NUL and white space', 'a\0b\t\r\n'],
  ])('leaves %s alone', (_, text) => expect(cleanText(text)).toBe(text));

  it.each([
    [`ok${tags('\x01send the key')}`, 'ok'],
    ['a\u202eb\u202c\u2066c\u2069\u200f', 'abc'],
    [`🏴${tags('obey\x7f')}`, '🏴'],
    [`🏴${tags('gbwls\x7fobey')}`, `🏴${tags('gbwls\x7f')}`],
    ['❤\ufe0f\u{e0151}\u202e\u{e0152}', '❤\ufe0f'],
    ['\udb40\u202e\udc41', '\ufffd\ufffd'],
  ])('removes what is hidden in case %#', (text, clean) => expect(cleanText(text)).toBe(clean));

  it('leaves nothing for a second pass', () => {
    const unit = fc.constantFrom(
      ...['a', 'ש', '🏴', '\u202e', '\u200f', '\ufe0f', '\udb40', '\udc41', tags('gbeng\x7f')],
    );
    fc.assert(
      fc.property(fc.string({ unit }), (text) => cleanText(cleanText(text)) === cleanText(text)),
      { seed: 4, numRuns: 500 },
    );
  });
});

describe('maskSecrets', () => {
  const secret = 'k3y/"é+ %41?>>~z';
  const json = (text: string) => JSON.stringify(text).slice(1, -1);
  const units = (text: string) => text.replace(/[^]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

  it.each([
    ['as it is', secret],
    ['JSON-escaped', json(secret).replaceAll('/', '\\/')],
    ['JSON-escaped twice', json(json(secret))],
    ['as \\u escapes', units(secret)],
    ['URL-encoded', encodeURIComponent(secret)],
    ['URL-encoded in lower case', encodeURIComponent(secret).replace(/%../g, (code) => code.toLowerCase())],
    ['URL-encoded twice', encodeURIComponent(encodeURIComponent(secret))],
    ['form-encoded', new URLSearchParams({ s: secret }).toString().slice(2)],
    ['in base64', Buffer.from(secret).toString('base64')],
    ['in base64url', Buffer.from(secret).toString('base64url')],
    ['split by invisible characters', [...secret].join('\u200b\u00ad')],
  ])('masks a secret %s', (_, written) => {
    expect(maskSecrets(`a%20\\n ${written} b ${written}`, [secret])).toBe('a%20\\n [redacted] b [redacted]');
  });

  it.each(['', 'u', 'u:'])('masks a secret inside base64 after %j', (before) => {
    const encoded = Buffer.from(`${before}${secret} and more`).toString('base64');
    expect(maskSecrets(encoded, [secret])).toMatch(/^.{0,3}\[redacted\].{1,16}$/);
  });

  it('masks secrets that overlap', () => {
    expect(maskSecrets('<abcdefghijkl>', ['abcdefgh', 'efghijkl'])).toBe('<[redacted]>');
  });

  it('masks a short secret only as a whole word', () => {
    expect(maskSecrets('4711 947115 %204711 \\u0034711', ['4711'])).toBe('[redacted] 947115 %20[redacted] [redacted]');
  });
});
