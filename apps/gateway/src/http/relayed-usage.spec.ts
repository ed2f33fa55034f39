import { relayedUsage } from './relayed-usage';

const usageOf = (...pieces: string[]) => relayedUsage(pieces.map((piece) => Buffer.from(piece)));

test('reads either dialect, across chunks', () => {
  const usage = { inputTokens: 12, outputTokens: 3 };
  expect(usageOf('{"usage": {"prompt_tokens": 1', '2, "completion_tokens": 3}}')).toEqual(usage);
  expect(usageOf('{"usage":{"cache_read_input_tokens":9,"input_tokens":12,"output_tokens":3}}')).toEqual(usage);
});

test("does not take the model's own words for usage", () => {
  expect(usageOf(JSON.stringify({ content: '{"usage":{"prompt_tokens":999}}' }))).toBeUndefined();
});
