import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultOutput,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { refusalOf, type Dialect, type Part, type ToolResultPart, type Turn } from '@toolgate/conversation';
import { cannotHonour } from '../cannot-honour';
import { unportableContent } from '../chat/chat-messages-to-turns';
import { fileNote, flaggedText, isViewable, NOT_SHOWN, NOTHING_SAID } from '../result-content';
import type { HeldArguments } from './exact-arguments';

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

const VENDOR_KEYS = { anthropic: 'anthropic', google: 'google', openai: 'openai', 'openai-responses': 'openai' };

interface PromptContext {
  readonly kind: Dialect;
  readonly images: boolean;
  readonly held: HeldArguments;
  /** The app's name for the conversation. */
  readonly field: string;
}

/** A file's URL is handed to the provider as it is; the gateway never fetches it. */
export function turnsToPrompt(turns: readonly Turn[], context: PromptContext): LanguageModelV3Message[] {
  const { kind, held, field } = context;
  const prompt: LanguageModelV3Message[] = [];
  const names = new Map<string, string>();
  const plain = (part: Part): ReturnType<typeof plainPart> => plainPart(part, context);

  function assistantPart(part: Part): AssistantContent {
    const providerOptions = optionsOf(part);
    if (part.type === 'reasoning' && !part.text && !part.options?.[VENDOR_KEYS[kind]]) return [];
    if (part.type === 'reasoning') return [{ type: 'reasoning', text: part.text, providerOptions }];
    if (part.type !== 'tool-call') return plain(part);
    const toolName = part.name || 'unnamed';
    names.set(part.id, toolName);
    return [{ type: 'tool-call', toolCallId: part.id, toolName, input: held.hold(part.arguments), providerOptions }];
  }

  function resultPart(part: ToolResultPart): LanguageModelV3ToolResultPart {
    const toolName = names.get(part.callId);
    if (toolName === undefined) throw cannotHonour(field, kind, 'a tool result answers no earlier call.');
    const output = resultOutput(part, context);
    return { type: 'tool-result', toolCallId: part.callId, toolName, output, providerOptions: optionsOf(part) };
  }

  let begun = false;
  for (const turn of turns) {
    const { role, parts, native } = turn;
    begun ||= role !== 'system';
    const problem = native?.dialect === 'openai' && unportableContent(native.value);
    if (problem) throw cannotHonour(field, kind, `${problem}.`);
    const providerOptions = optionsOf(turn);
    if (role === 'system' && kind === 'anthropic' && native?.dialect === kind && begun) {
      // The SDK gives each of its system messages a message of its own, and keeps it in place.
      prompt.push({ role, content: held.holdWritten(native.value) });
    } else if (role === 'system') {
      for (const part of parts.flatMap(plain)) {
        if (part.type !== 'text') throw cannotHonour(field, kind, 'a system message holds a file.');
        prompt.push({ role, content: part.text, providerOptions: part.providerOptions ?? providerOptions });
      }
    } else if (role === 'user') {
      const content = parts.flatMap(plain);
      prompt.push({
        role,
        content: content.length > 0 ? content : [{ type: 'text', text: NOTHING_SAID }],
        providerOptions,
      });
    } else if (role === 'assistant') {
      const content = parts.flatMap(assistantPart);
      const refusal = refusalOf(turn);
      if (refusal && content.length === 0) content.push({ type: 'text', text: refusal });
      if (content.length > 0) prompt.push({ role, content, providerOptions });
    } else {
      // Gemini wants all the results of a round in one message.
      const last = prompt.at(-1);
      const content = parts.filter((part) => part.type === 'tool-result').map(resultPart);
      if (last?.role === 'tool') for (const result of content) last.content.push(result);
      else prompt.push({ role, content, providerOptions });
    }
  }
  return prompt;
}

function plainPart(part: Part, { kind, held }: PromptContext): (LanguageModelV3TextPart | LanguageModelV3FilePart)[] {
  const providerOptions = optionsOf(part);
  if (part.type === 'text') {
    if (kind === 'anthropic' && part.native?.dialect === kind)
      return [{ type: 'text', text: held.holdWritten(part.native.value) }];
    const text = part.withheld ?? part.text;
    // Anthropic refuses a block of white space too.
    return (kind === 'anthropic' ? text.trim() : text) ? [{ type: 'text', text, providerOptions }] : [];
  }
  if (part.type !== 'file') return [];
  const { mediaType, filename, source } = part;
  return [
    { type: 'file', mediaType, filename, data: 'url' in source ? new URL(source.url) : source.base64, providerOptions },
  ];
}

function resultOutput(result: ToolResultPart, { kind, images, held }: PromptContext): LanguageModelV3ToolResultOutput {
  const lines: string[] = [];
  const shown: Extract<LanguageModelV3ToolResultOutput, { type: 'content' }>['value'] = [];
  for (const part of result.content) {
    if (part.type === 'text' && kind === 'anthropic' && part.native?.dialect === kind) {
      shown.push({ type: 'text', text: held.holdWritten(part.native.value) });
    } else if (part.type === 'text') {
      lines.push(part.text);
    } else if (images && isViewable(part) && 'base64' in part.source) {
      shown.push({ type: 'image-data', mediaType: part.mediaType, data: part.source.base64 });
    } else if (images && isViewable(part) && 'url' in part.source && kind !== 'google') {
      shown.push({ type: 'image-url', url: part.source.url });
    } else {
      lines.push(fileNote(part, NOT_SHOWN));
    }
  }
  const text = lines.join('\n');
  const providerOptions = result.content.map(optionsOf).findLast(Boolean);
  if (shown.length > 0 && !text && !result.isError && shown.some(({ type }) => type === 'text'))
    return { type: 'content', value: shown };
  if (shown.length > 0) {
    const caption = flaggedText(result, text.trim() ? text : 'The tool returned an image.');
    return { type: 'content', value: [{ type: 'text', text: caption, providerOptions }, ...shown] };
  }
  return result.isError && kind === 'anthropic'
    ? { type: 'error-text', value: text || 'Error', providerOptions }
    : { type: 'text', value: flaggedText(result, text), providerOptions };
}

export function optionsOf({ options }: Pick<Turn, 'options'>): SharedV3ProviderOptions | undefined {
  return options as SharedV3ProviderOptions | undefined;
}
