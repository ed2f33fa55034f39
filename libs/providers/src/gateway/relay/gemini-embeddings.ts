import { parseInput } from '@toolgate/contracts';
import type { EgressResponse } from '@toolgate/egress';
import { z } from 'zod';
import { ProviderError } from '../../provider-error';

/** OpenAI's limit for one request, and Gemini's. */
const MAX_INPUTS = 2048;
const BATCH_SIZE = 100;

const requestSchema = z.strictObject({
  model: z.string(),
  input: z.union(
    [z.string(), z.array(z.string()).min(1).max(MAX_INPUTS)],
    `must be a text, or 1 to ${MAX_INPUTS} of them: Gemini takes no token ids`,
  ),
  dimensions: z.int().positive().nullish(),
  encoding_format: z.enum(['float', 'base64']).nullish(),
  user: z.string().nullish(),
});

const answerSchema = z.object({
  embeddings: z.array(z.object({ values: z.array(z.number()) })),
  usageMetadata: z.object({ promptTokenCount: z.number().optional() }).optional(),
});

interface EmbeddingList {
  readonly object: 'list';
  readonly model: string;
  readonly data: { object: 'embedding'; index: number; embedding: number[] | string }[];
  readonly usage: { prompt_tokens: number; total_tokens: number };
}

/** Answers a request in OpenAI's form from Gemini's own API. */
export async function geminiEmbeddings(
  model: string,
  body: unknown,
  send: (path: string, body: Buffer) => Promise<EgressResponse>,
): Promise<EgressResponse> {
  const { input, dimensions, encoding_format: format } = parseInput(requestSchema, body);
  const texts = [input].flat();
  const name = model.replace(/^models\//, '');
  const data: EmbeddingList['data'] = [];
  let tokens = 0;
  for (let start = 0; start < texts.length; start += BATCH_SIZE) {
    const requests = texts.slice(start, start + BATCH_SIZE).map((text) => ({
      model: `models/${name}`,
      content: { parts: [{ text }] },
      outputDimensionality: dimensions ?? undefined,
    }));
    const path = `/models/${encodeURIComponent(name)}:batchEmbedContents`;
    const response = await send(path, Buffer.from(JSON.stringify({ requests })));
    const answer = readAnswer(await response.text());
    if (answer?.embeddings.length !== requests.length) {
      throw new ProviderError('The provider did not answer with one embedding for each input.');
    }
    for (const { values } of answer.embeddings) {
      const embedding = format === 'base64' ? Buffer.from(Float32Array.from(values).buffer).toString('base64') : values;
      data.push({ object: 'embedding', index: data.length, embedding });
    }
    tokens += answer.usageMetadata?.promptTokenCount ?? 0;
  }
  const list: EmbeddingList = { object: 'list', model, data, usage: { prompt_tokens: tokens, total_tokens: tokens } };
  const text = JSON.stringify(list);
  return {
    status: 200,
    headers: { 'content-type': 'application/json; charset=utf-8' },
    text: () => Promise.resolve(text),
    read: async (onChunk) => onChunk(Buffer.from(text)),
    discard() {},
  };
}

/** A vector's numbers are floats by nature, so their digits need no keeping. */
function readAnswer(text: string): z.infer<typeof answerSchema> | undefined {
  try {
    return answerSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
