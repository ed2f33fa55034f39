import { z } from 'zod';
import { httpUrlSchema } from './admin/fields';

/** One of the three. `sha256` is how answers show a stored document; sent back alone, it keeps that document. */
export const sourceOpenApiSchema = z.strictObject({
  url: httpUrlSchema.nullish(),
  document: z
    .union([z.string(), z.record(z.string(), z.unknown())], 'must be the document: an object, or JSON or YAML text')
    .nullish(),
  sha256: z
    .string()
    .regex(/^[0-9a-f]{64}$/, 'must be that of the stored document, as an answer shows it')
    .nullish(),
});
export type SourceOpenApi = z.infer<typeof sourceOpenApiSchema>;

export const storedDocumentSchema = z.object({ sha256: z.string(), document: z.string() });
export type StoredDocument = z.infer<typeof storedDocumentSchema>;

/** A document's operations as tools. */
export const apiToolsSchema = z.object({
  /** Of the form of the request plans in the definitions. */
  version: z.literal(1),
  /** The same for the same tools. */
  digest: z.string(),
  /** Sorted by name. `definition` is JSON text. */
  tools: z.array(z.object({ name: z.string(), fingerprint: z.string(), definition: z.string() })),
});
export type ApiTools = z.infer<typeof apiToolsSchema>;

export const NOT_UTF8 = 'is not UTF-8 text. Save it as UTF-8';

/** The text of a document's file, or null if it is not UTF-8. */
export function documentText(bytes: Uint8Array): string | null {
  try {
    return bytes.includes(0) ? null : new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}
