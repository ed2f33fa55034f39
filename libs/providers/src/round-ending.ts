import type { FinishReason } from '@toolgate/conversation';

/** These complete "Provider 'x' …". */
export const SCATTERED_CALL = 'sent a tool call whose fragments do not add up';
export const CUT_STREAM = 'ended its stream before the answer was complete';

export function brokeOff(reason: unknown): string {
  return `broke off its answer (${typeof reason === 'string' && reason !== '' ? reason : 'no reason given'})`;
}

type Ending = Exclude<FinishReason, 'tool-calls'>;

/** In lower case. Compatible servers pass on the words of the model behind them, so all kinds share one list. */
const REASONS: Record<Ending, string> = {
  stop: 'stop tool_calls tool_call function_call tool_use end_turn stop_sequence eos eos_token eot end complete completed finished normal',
  length:
    'length model_length max_tokens max_output_tokens model_context_window_exceeded continuation pause_turn compaction server_timeout',
  'content-filter':
    'content_filter content_filtered guardrail_intervened sensitive refusal schema_enforcement_failed safety recitation language ' +
    'blocklist prohibited_content spii escalation model_armor image_safety image_prohibited_content image_recitation',
};

const ENDINGS = new Map(
  Object.entries(REASONS).flatMap(([ending, reasons]) =>
    reasons.split(' ').map((reason) => [reason, ending as Ending]),
  ),
);

/**
 * What a provider's finish reason means. Undefined for a failure, and for a reason that is not known, since its calls
 * may be cut or filtered. Gemini's compatible API adds a detail after a colon.
 */
export function endingOf(reason: unknown): Ending | undefined {
  return typeof reason === 'string' ? ENDINGS.get(reason.toLowerCase().split(':', 1)[0] ?? '') : undefined;
}
