import { textOf, type Dialect, type FilePart, type TextPart, type VendorOptions } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { serverUrlSchema } from '../../shared/mcp-entry';
import { notBuilt, NOT_BUILT } from './not-built';

export const cacheControlSchema = z
  .strictObject({
    type: z.literal('ephemeral'),
    ttl: z.string().optional(),
    scope: z.string().optional(),
  })
  .nullish();

/** Content may be given as text, which stands for one text block. */
export function blockList<T extends z.ZodType>(block: T): z.ZodType<z.output<T>[]> {
  return z.preprocess(
    (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content),
    z.array(block, 'must be a string or a list of blocks'),
  );
}

/** The message for a block or a source of any other type. */
export function onlyTypes(types: string): string {
  return `must be ${types}. Any other ${NOT_BUILT}`;
}

export const textSchema = z.object({ type: z.literal('text'), text: z.string(), cache_control: cacheControlSchema });

const urlSource = z.object({ type: z.literal('url'), url: serverUrlSchema });
const inlineSource = z.object({ type: z.literal('base64'), data: z.string() });

export const imageSchema = z.object({
  type: z.literal('image'),
  source: z.discriminatedUnion(
    'type',
    [inlineSource.extend({ media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']) }), urlSource],
    onlyTypes("'base64' or 'url'"),
  ),
  transformations: notBuilt,
  cache_control: cacheControlSchema,
});

const plainSchema = z.discriminatedUnion('type', [textSchema, imageSchema], onlyTypes("'text' or 'image'"));

export const documentSchema = z.object({
  type: z.literal('document'),
  source: z.discriminatedUnion(
    'type',
    [
      z.object({ type: z.literal('text'), data: z.string() }),
      z.object({ type: z.literal('content'), content: blockList(plainSchema) }),
      inlineSource.extend({ media_type: z.literal('application/pdf') }),
      urlSource,
    ],
    onlyTypes("'text', 'content', 'base64' or 'url'"),
  ),
  title: z.string().nullish(),
  context: z.string().nullish(),
  citations: z.object({ enabled: notBuilt }).nullish(),
  cache_control: cacheControlSchema,
});

export const searchResultSchema = z.object({
  type: z.literal('search_result'),
  source: z.string(),
  title: z.string(),
  content: z.array(textSchema),
  citations: z.object({ enabled: notBuilt }).nullish(),
  cache_control: cacheControlSchema,
});

/** The app's own tool search answers with these. Each loads a tool that has `defer_loading`. */
const toolReferenceSchema = z.object({
  type: z.literal('tool_reference'),
  tool_name: z.string(),
  cache_control: cacheControlSchema,
});

const resultBlockSchema = z.discriminatedUnion(
  'type',
  [textSchema, imageSchema, documentSchema, searchResultSchema, toolReferenceSchema],
  onlyTypes("'text', 'image', 'document', 'search_result' or 'tool_reference'"),
);
export const resultContentSchema = blockList(resultBlockSchema);

type ContentBlock = z.infer<typeof resultBlockSchema>;
type ContentPart = TextPart | FilePart;

export function cacheMark(block: { cache_control?: z.infer<typeof cacheControlSchema> }): VendorOptions | undefined {
  return block.cache_control ? { anthropic: { cacheControl: block.cache_control } } : undefined;
}

/** A block that Anthropic receives as it is, and any other provider as `text`. */
export function nativeBlock(block: object, text: string): TextPart {
  return { type: 'text', text, native: { dialect: 'anthropic', value: block as JsonObject } };
}

export function isPdf(block: ContentBlock): boolean {
  return block.type === 'document' && (block.source.type === 'base64' || block.source.type === 'url');
}

/** `kind` is given where the provider may take a document as a block of its own. */
export function contentParts(block: ContentBlock, kind?: Dialect): ContentPart[] {
  const options = cacheMark(block);
  if (block.type === 'text') return [{ type: 'text', text: block.text, options }];
  if (block.type === 'document') return documentParts(block, kind === 'anthropic').map(attached);
  if (block.type === 'tool_reference') return [nativeBlock(block, `The tool ${block.tool_name} can now be called.`)];
  if (block.type === 'search_result') {
    const lines = [block.title, block.source, ...block.content.map(({ text }) => text)];
    return [attached(nativeBlock(block, lines.join('\n')))];
  }
  const { source } = block;
  return [
    source.type === 'url'
      ? { type: 'file', mediaType: 'image/*', source: { url: source.url }, options }
      : { type: 'file', mediaType: source.media_type, source: { base64: source.data }, options },
  ];
}

function attached(part: ContentPart): ContentPart {
  return part.type === 'text' ? { ...part, attached: true } : part;
}

/** Only Anthropic takes a PDF inside a result. Any other provider is to get it in the user's turn that follows. */
export function resultParts(blocks: readonly ContentBlock[], kind: Dialect): ContentPart[] {
  if (kind !== 'anthropic') {
    return blocks.flatMap((block) =>
      isPdf(block) ? { type: 'text', text: 'The document follows.' } : contentParts(block),
    );
  }
  const parts = blocks.map((block) => contentParts(block));
  if (blocks.every(({ type }) => type === 'text' || type === 'image')) return parts.flat();
  return blocks.flatMap((block, index) =>
    block.type === 'text' && !block.text ? [] : nativeBlock(block, textOf(parts[index] ?? [])),
  );
}

/** Where there is no document block, its title and context are text in front of it. */
function documentParts(block: z.infer<typeof documentSchema>, asBlock: boolean): ContentPart[] {
  const { source, title, context } = block;
  const heading = [title, context].filter(Boolean).join('\n');
  const parts: ContentPart[] = heading ? [{ type: 'text', text: `${heading}\n` }] : [];
  let body: ContentPart[];
  if (source.type === 'content') {
    body = source.content.flatMap((inner) => contentParts(inner));
  } else if (source.type === 'text' && !asBlock) {
    body = [{ type: 'text', text: source.data }];
  } else {
    const file = documentFile(source);
    const anthropic = { title: title ?? undefined, context: context ?? undefined, ...cacheMark(block)?.anthropic };
    if (asBlock) return [{ ...file, options: { anthropic } }];
    body = [file];
  }
  return [...parts, ...body].map((part, index, all) =>
    index === all.length - 1 ? { ...part, options: cacheMark(block) ?? part.options } : part,
  );
}

function documentFile(source: Exclude<z.infer<typeof documentSchema>['source'], { type: 'content' }>): FilePart {
  if (source.type === 'text') {
    return { type: 'file', mediaType: 'text/plain', source: { base64: Buffer.from(source.data).toString('base64') } };
  }
  const mediaType = 'application/pdf';
  return { type: 'file', mediaType, source: source.type === 'url' ? { url: source.url } : { base64: source.data } };
}
