import { isJsonObject, type Json } from '@toolgate/exact-json';
import { SCATTERED_CALL } from '../round-ending';
import type { AnswerCheck } from './answer-check';

export function anthropicCheck(): AnswerCheck {
  /** The indexes of the open blocks that take arguments. The provider's own tools have such blocks too. */
  const open = new Set<Json | undefined>();
  let scattered = false;
  return {
    see({ type, index, content_block: block, delta }) {
      if (type === 'content_block_start') {
        scattered ||= open.has(index);
        if (isJsonObject(block) && typeof block.type === 'string' && block.type.endsWith('tool_use')) open.add(index);
      } else if (type === 'content_block_stop') {
        open.delete(index);
      } else if (isJsonObject(delta) && delta.partial_json) {
        scattered ||= !open.has(index);
      }
    },
    problem: () => (scattered || open.size > 0 ? SCATTERED_CALL : undefined),
  };
}
