import type { Progress } from '../meter';
import { MeteredAnswer } from './metered-answer';

async function relayed(kind: string, text: string, size: number, type = 'text/event-stream', operation = 'chat') {
  const bytes = Buffer.from(text);
  const response: any = {
    headers: { 'content-type': type },
    async read(onChunk: any) {
      for (let at = 0; at < bytes.length; at += size) await onChunk(bytes.subarray(at, at + size));
    },
  };
  const progress: Progress = { accepted: true, outputTokens: 0 };
  const chunks: Buffer[] = [];
  const metering: any = {
    upstream: { provider: { kind } },
    progress,
    operation,
    askedForUsage: kind === 'openai',
    mayFallBack: size % 2 === 1,
  };
  await new MeteredAnswer(response, metering).read((chunk) => void chunks.push(chunk));
  return { text: Buffer.concat(chunks).toString(), usage: progress.final };
}

const SIZES = [1, 2, 7, 64, 10_001];
const forged = JSON.stringify('é ,"usage":null "usage":{"prompt_tokens":999}');

test.each(['\n', '\r\n'])(
  'takes out only the usage that it asked for, however the stream is cut: %j',
  async (newline) => {
    const stream = (...events: string[]) => events.map((event) => `data: ${event}${newline}${newline}`).join('');
    const chunks = (more: string) => [
      `{"choices":[],"prompt_filter_results":[]${more}}`,
      `{"choices":[{"delta":{"content":${forged}}}]${more},"obfuscation":"x"}`,
    ];
    const sent = stream(
      ...chunks(',"usage":null'),
      '{"choices":[],"usage":{"prompt_tokens":12,"completion_tokens":3}}',
      '[DONE]',
    );
    for (const size of SIZES) {
      expect(await relayed('openai', sent, size)).toMatchObject({
        text: stream(...chunks(''), '[DONE]'),
        usage: { inputTokens: 12, outputTokens: 3 },
      });
    }
  },
);

test("joins Anthropic's first count and its last", async () => {
  const start = {
    message: {
      usage: { input_tokens: 5, cache_read_input_tokens: 20, cache_creation_input_tokens: 7, output_tokens: 1 },
    },
  };
  const end = {
    usage: {
      input_tokens: null,
      output_tokens: 9,
      iterations: [{ type: 'compaction', input_tokens: 100, output_tokens: 10 }],
    },
  };
  const text = [start, { delta: { text: 'Hi' } }, end]
    .map((event) => `event: any\ndata: ${JSON.stringify(event)}\n\n`)
    .join('');
  for (const size of SIZES) {
    expect(await relayed('anthropic', text, size)).toMatchObject({
      text,
      usage: { inputTokens: 132, outputTokens: 19, cacheReadTokens: 20, cacheWriteTokens: 7 },
    });
  }
});

test('reads the usage of a whole answer, and not what an app or a model called so', async () => {
  const answer = '{"usage":{"input_tokens":12,"output_tokens":3},"tools":[{"usage":{"input_tokens":0}}]}';
  expect((await relayed('openai-responses', answer, 9, 'application/json')).usage).toMatchObject({ inputTokens: 12 });
  const vectors = '{"data":[{"embedding":[0.5]}],"usage":{"prompt_tokens":8,"total_tokens":8}}';
  expect((await relayed('openai', vectors, 9, 'application/json', 'embeddings')).usage).toMatchObject({
    inputTokens: 8,
  });
});
