import { callsOf, type Dialect, type Turn } from '@toolgate/conversation';
import { unportableContent } from '../chat/chat-messages-to-turns';
import type { ProviderProfile } from '../provider-profile';

/** What the model is made to have said, where a user's message may not follow a tool's. */
export const AFTER_RESULTS = 'I have the results.';

export interface OrderRules {
  readonly kind: Dialect;
  /** The app's. */
  readonly dialect: Dialect;
  readonly profile: Pick<ProviderProfile, 'system_messages' | 'alternating'>;
}

/** The turns in an order that the provider takes. Nothing that they say is lost. */
export function inAcceptedOrder(turns: readonly Turn[], rules: OrderRules): readonly Turn[] {
  const placed = rules.profile.system_messages === 'anywhere' ? turns : placeSystemTurns(turns, rules);
  return rules.profile.alternating ? alternate(placed) : placed;
}

function placeSystemTurns(turns: readonly Turn[], { kind, dialect, profile }: OrderRules): readonly Turn[] {
  const mode = profile.system_messages;
  const staysPut = (turn: Turn): boolean => mode === 'unknown' && turn.native?.dialect === kind;
  const start = turns.findIndex(({ role }) => role !== 'system');
  if (mode === 'none' || (start < 0 && kind !== 'openai')) return turns.map(asUserTurn);
  if (turns.every((turn) => turn.role !== 'system' || staysPut(turn))) return turns;

  const first: Turn[] = [];
  const rest: Turn[] = [];
  turns.forEach((turn, index) => {
    if (turn.role !== 'system') rest.push(turn);
    else if (start < 0 || index < start) first.push(turn);
    else if (staysPut(turn)) rest.push(turn);
    // In Anthropic's dialect it is a reminder for that place, and moving it would spoil the cache on every turn.
    else if (dialect === 'anthropic' && turn.parts.length > 0) rest.push(asUserTurn(turn));
    else first.push(turn);
  });
  const marked = first.some((turn) => staysPut(turn) && turn.parts.some(({ options }) => options?.anthropic));
  if (kind !== 'openai' || marked || first.every(staysPut)) return [...first, ...rest];
  const system = joined('system', first);
  return system.parts.length > 0 ? [system, ...rest] : rest;
}

function asUserTurn(turn: Turn): Turn {
  return turn.role === 'system' ? { role: 'user', parts: turn.parts } : turn;
}

/** Text alone becomes one part, since many templates read only a string. */
function joined(role: Turn['role'], turns: readonly Turn[]): Turn {
  const parts = turns.flatMap((turn) => turn.parts).filter((part) => part.type !== 'text' || part.text !== '');
  if (parts.length === 0 || !parts.every((part) => part.type === 'text')) return { role, parts };
  return { role, parts: [{ type: 'text', text: parts.map(({ text }) => text).join('\n\n') }] };
}

function alternate(turns: readonly Turn[]): Turn[] {
  const said = (role: Turn['role'], text: string): Turn[] => [{ role, parts: [{ type: 'text', text }] }];
  const groups: Turn[][] = [];
  for (const turn of turns) {
    const last = groups.at(-1)?.at(-1);
    if (last && mayJoin(last, turn)) {
      groups.at(-1)?.push(turn);
      continue;
    }
    if (turn.role === 'user' && last?.role === 'tool') groups.push(said('assistant', AFTER_RESULTS));
    if (turn.role === 'assistant' && (last?.role ?? 'system') === 'system') groups.push(said('user', 'Begin.'));
    groups.push([turn]);
  }
  return groups.flatMap((group) => (group[0] && group.length > 1 ? [joined(group[0].role, group)] : group));
}

function mayJoin(last: Turn, next: Turn): boolean {
  const portable = ({ native }: Turn): boolean => native?.dialect !== 'openai' || !unportableContent(native.value);
  return last.role === next.role && last.role !== 'tool' && callsOf(last).length === 0 && [last, next].every(portable);
}
