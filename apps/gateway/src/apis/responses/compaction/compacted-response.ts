import { textOf } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { RunOutcome } from '@toolgate/runs';
import { runSummary } from '../../shared/run-summary';
import { itemIds, responseId } from '../item-id';
import { responseUsage } from '../output/response-object';
import { listedItem } from '../stored/input-items';
import type { Conversation } from '../stored/stored-responses';
import { writeSummary } from './summary';

export function compactionItem({ runId, steps }: RunOutcome): JsonObject {
  const summary = textOf(steps.at(-1)?.round?.turn.parts ?? []);
  return { id: itemIds(runId, steps.length)('cmp', 0), type: 'compaction', encrypted_content: writeSummary(summary) };
}

/** What the app said stays as it is. The summary stands for all the rest. */
export function compactedResponse({ earlier, input }: Conversation, outcome: RunOutcome): object {
  const id = responseId(outcome.runId);
  const kept = [...earlier, ...input].filter(
    ({ type, role }) => (type === 'message' && role !== 'assistant') || type === 'additional_tools',
  );
  return {
    id,
    object: 'response.compaction',
    created_at: outcome.created,
    output: [...kept.map((item, index) => listedItem(item, `${id} ${index}`)), compactionItem(outcome)],
    usage: responseUsage(outcome.usage),
    toolgate: runSummary(outcome),
  };
}
