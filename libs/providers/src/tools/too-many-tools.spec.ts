import { ProviderError } from '../provider-error';
import { withToolCounts, type TooManyTools } from './too-many-tools';

const tools = Array.from({ length: 250 }, (_, n) => ({ name: `t${n}`, parameters: {} }));

it.each([
  ["Invalid 'tools': array too long. Expected an array with maximum length 128, but got 250 instead.", 128],
  ['Maximum tools limit reached. 250 tools have been provided but the maximum is 200.', 200],
  ['At most 64 function declarations can be specified.', 64],
  ["Invalid 'tools[3].function.name': string too long. Expected a string with maximum length 64.", undefined],
  ['The schema of a tool exceeds the limit of 10 levels.', undefined],
  ['Too many tools.', undefined],
])('reads from "%s" the limit %s', (message, limit) => {
  expect((withToolCounts(new ProviderError(message, { status: 400 }), tools) as TooManyTools).limit).toBe(limit);
});
