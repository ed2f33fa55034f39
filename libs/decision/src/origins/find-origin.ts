import type { Origin, Passage } from '@toolgate/contracts';
import { sentValueFinder } from './echo';
import type { Scalar } from './scalars';
import { wholeValueFinder, type Spend } from './whole-value';

export type Found = Omit<Origin, 'path'>;

/**
 * The most trusted place that has the value. A trusted result counts only if the model had sent the value to no tool
 * before it, since one tool may give back what another was asked to store.
 */
export function findOrigin(value: Scalar, passages: readonly Passage[], spend: Spend): Found {
  const isIn = wholeValueFinder(value, spend);
  const holds = (wanted: Passage['kind']) => (passage: Passage) => passage.kind === wanted && isIn(passage.text);

  for (const from of ['user', 'system'] as const) if (passages.findLast(holds(from))) return { from };

  const at = passages.findIndex(holds('result'));
  const result = passages[at];
  if (result) {
    const wasSent = sentValueFinder(value, spend);
    const isEcho = passages.some((passage, place) => place < at && passage.kind === 'sent' && wasSent(passage));
    if (!isEcho) return { from: 'result', tool: result.tool };
  }
  for (const from of ['untrusted', 'function'] as const) {
    const passage = passages.find(holds(from));
    if (passage) return { from, tool: passage.tool };
  }
  return result ? { from: 'echo', tool: result.tool } : { from: 'none' };
}
