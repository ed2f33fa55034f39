import type { Format } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats.js';

const NAMES = ['date', 'time', 'date-time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uuid'] as const;
/** The format tests are backtracking expressions, so a longer string passes unchecked and is left to the server. */
const MAX_LENGTH = 256;

type Test = RegExp | ((text: string) => boolean);

/** The formats that are checked. Any other is only an annotation. */
export const FORMATS: Record<string, Format> = Object.fromEntries(
  NAMES.map((name) => {
    const format = fullFormats[name] as Test | { validate: Test };
    const test = 'validate' in format ? format.validate : format;
    const passes = typeof test === 'function' ? test : (text: string) => test.test(text);
    return [name, (text: string) => text.length > MAX_LENGTH || passes(text)];
  }),
);
