import type { ProviderPolicy } from '@toolgate/contracts';
import type { EgressResponse } from '@toolgate/egress';
import { maskAnswer } from './mask-answer';
import { providerSecrets } from './provider-secrets';

const KEY = 'sk-q7Zr2LxP/9vKd4TmW+8sYb3NcH';
const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
const saying = (content: string) => ({ choices: [{ delta: { content } }] });

/** What is passed on after each chunk, and last at the end of the body. */
async function passed(chunks: (string | Buffer)[], api_key = KEY, type = 'text/event-stream'): Promise<string[]> {
  const seen: string[] = [];
  const response = {
    status: 200,
    headers: { 'content-type': type },
    async read(onChunk) {
      for (const chunk of chunks) {
        seen.push('');
        await onChunk(Buffer.from(chunk));
      }
      seen.push('');
    },
  } as EgressResponse;
  const secrets = providerSecrets({ api_key, base_url: 'https://models.example/v1' } as ProviderPolicy);
  await maskAnswer(response, secrets).read((bytes) => void (seen[seen.length - 1] += bytes.toString()));
  return seen;
}

it('masks a key wherever the stream is cut', async () => {
  const stream = (key: string) => event(saying('Grüße')) + event({ error: { message: `Bad key ${key}` } });
  const bytes = Buffer.from(stream(KEY));
  for (let cut = 1; cut < bytes.length; cut++) {
    expect((await passed([bytes.subarray(0, cut), bytes.subarray(cut)])).join('')).toBe(stream('[redacted]'));
  }
});

it.each(['\n', '\r\n', '\r'])('passes each event on as soon as it ends with %j', async (end) => {
  const whole = `data: {"choices": [{"delta": {"content": "sk-"}}]}${end}${end}`;
  expect(await passed([`${whole}data: [DO`, 'NE]'])).toEqual([whole, '', 'data: [DONE]']);
});

it.each([
  ['with its slash escaped', JSON.stringify(KEY).replace('/', '\\/')],
  ['in escapes', `"${KEY.replace(/./g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)}"`],
  ['as in a URL', `"${encodeURIComponent(KEY)}"`],
])('masks a key %s', async (_, written) => {
  const seen = await passed([`{\n"error": ${written}}\n`], KEY, 'application/json');
  expect(seen.join('')).toBe('{"error":"[redacted]"}\n');
});

it.each([
  (key: string) => event({ type: 'error', error: { message: key } }),
  (key: string) => event({ choices: [{ error: { message: key } }] }),
  (key: string) => event({ choices: null, base_resp: { status_msg: key } }),
  (key: string) => `event: error\ndata: Bad key ${key}\n\n`,
  (key: string) => `: ${key}\n`,
])('masks even a plain word of a key in error %#', async (error) => {
  expect((await passed([error('sesame')], 'sesame')).join('')).toBe(error('[redacted]'));
});

it.each(['ollama', 'EMPTY', 'sesame', 'sk-1234', 'token-abc123'])('leaves the key %s in an answer', async (key) => {
  const stream = `data: { "choices": [{ "delta": { "content": "Use ${key} \\u0041" } }], "n": 1.0 }\n\n`;
  expect((await passed([stream], key)).join('')).toBe(stream);
});

it('masks a generated key in an answer too', async () => {
  expect((await passed([event(saying(`Bad key ${KEY}`))])).join('')).toBe(event(saying('Bad key [redacted]')));
});
