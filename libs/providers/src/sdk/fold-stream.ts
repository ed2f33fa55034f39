import type {
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Reasoning,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider';
import { messageStartOf, type DeltaListener } from '@toolgate/conversation';

export type SdkResult = Pick<
  LanguageModelV3GenerateResult,
  'content' | 'finishReason' | 'usage' | 'providerMetadata' | 'response'
>;

type Block = LanguageModelV3Text | LanguageModelV3Reasoning;

/** Gives out a stream's deltas, and folds it into what an unstreamed call would have returned. */
export async function foldStream(
  stream: AsyncIterable<LanguageModelV3StreamPart>,
  onDelta: DeltaListener,
): Promise<SdkResult> {
  const content: LanguageModelV3Content[] = [];
  const open = new Map<string, Block>();
  let modelId: string | undefined;
  let finish: Omit<SdkResult, 'content'> | undefined;

  function block(type: Block['type'], part: { id: string; providerMetadata?: SharedV3ProviderMetadata }): Block {
    const key = type + part.id;
    const found: Block = open.get(key) ?? { type, text: '' };
    if (!open.has(key)) content.push(found);
    open.set(key, found);
    for (const [vendor, values] of Object.entries(part.providerMetadata ?? {})) {
      found.providerMetadata = {
        ...found.providerMetadata,
        [vendor]: { ...found.providerMetadata?.[vendor], ...values },
      };
    }
    return found;
  }

  for await (const part of stream) {
    const type = part.type.startsWith('text') ? 'text' : 'reasoning';
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start':
        open.delete(type + part.id);
        block(type, part);
        break;
      case 'text-delta':
      case 'reasoning-delta': {
        const found = block(type, part);
        const opens = type === 'text' && !found.text && messageStartOf({ options: found.providerMetadata });
        found.text += part.delta;
        if (part.delta) await onDelta(opens ? { type, text: part.delta, opens } : { type, text: part.delta });
        break;
      }
      case 'text-end':
        block(type, part);
        break;
      case 'reasoning-end':
        await onDelta({ type: 'reasoning-end', options: block(type, part).providerMetadata });
        break;
      case 'tool-call':
      case 'file':
        content.push(part);
        break;
      case 'response-metadata':
        modelId = part.modelId;
        break;
      case 'finish':
        finish = part;
        break;
      case 'error':
        throw part.error;
      default:
    }
  }
  if (!finish) throw new Error('The stream has no finish part.');
  return { ...finish, content, response: { modelId } };
}
