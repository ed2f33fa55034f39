import type { FilePart, TextPart } from '@toolgate/conversation';
import { z } from 'zod';

const DATA_URL = /^data:([^;,]{1,255})[^,]{0,255};base64,/;

const isWebUrl = (url: string): boolean => /^https?:\/\//i.test(url) && URL.canParse(url);
const noFileId = z.null('the gateway keeps no files; send the data or a URL').optional();

const partSchema = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.enum(['input_text', 'output_text', 'text']), text: z.string() }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
    z.object({ type: z.literal('encrypted_content'), encrypted_content: z.string() }),
    z.object({
      type: z.literal('input_image'),
      file_id: noFileId,
      image_url: z
        .string()
        .refine((url) => DATA_URL.test(url) || isWebUrl(url), 'must be an http(s) URL or a base64 data URL'),
      detail: z.string().nullish(),
    }),
    z
      .object({
        type: z.literal('input_file'),
        file_id: noFileId,
        file_data: z
          .string()
          .refine((data) => DATA_URL.test(data) || !data.startsWith('data:'), 'must be in base64')
          .nullish(),
        file_url: z.string().refine(isWebUrl, 'must be an http(s) URL').nullish(),
        filename: z.string().nullish(),
      })
      .refine((file) => !file.file_data !== !file.file_url, "needs either 'file_data' or 'file_url'"),
  ],
  "must be 'input_text', 'input_image', 'input_file', 'output_text' or 'refusal'",
);

/** The content of a message, or a function's output. */
export const contentSchema = z.preprocess(
  (content) => (typeof content === 'string' ? [{ type: 'input_text', text: content }] : content),
  z.array(partSchema, 'must be a string or a list of parts'),
);

export function contentParts(content: z.infer<typeof contentSchema>): (TextPart | FilePart)[] {
  return content.map((part): TextPart | FilePart => {
    if (part.type === 'input_image') {
      const options = part.detail ? { openai: { imageDetail: part.detail } } : undefined;
      return { ...filePart(part.image_url, 'image/*'), options };
    }
    if (part.type === 'input_file') {
      const file = filePart(part.file_data || (part.file_url as string), 'application/pdf');
      return { ...file, filename: part.filename ?? undefined };
    }
    // Codex passes a task to its sub-agent in this part, which is encrypted only if OpenAI wrote it.
    if (part.type === 'encrypted_content') return { type: 'text', text: part.encrypted_content };
    return { type: 'text', text: part.type === 'refusal' ? part.refusal : part.text };
  });
}

/** Whether the content has a part that only OpenAI can read. */
export function isSealed(content: z.infer<typeof contentSchema>): boolean {
  return content.some((part) => part.type === 'encrypted_content' && part.encrypted_content.startsWith('gAAAA'));
}

/** Only a data URL says what it holds; any other file is taken to be of `assumedType`. */
function filePart(data: string, assumedType: string): FilePart {
  if (isWebUrl(data)) return { type: 'file', mediaType: assumedType, source: { url: data } };
  const [head = '', mediaType = assumedType] = DATA_URL.exec(data) ?? [];
  return { type: 'file', mediaType, source: { base64: data.slice(head.length) } };
}
