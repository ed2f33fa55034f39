import { canonicalJson, tryParseJson } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';

/**
 * A call's arguments without what the server sent twice. `starts` are the offsets of the fragments that open with a
 * brace. Text is given up only if the rest repeats it, so two different objects stay as they are, and are not JSON.
 */
export function withoutResent(text: string, starts: readonly number[]): string {
  if (starts.length < 2 || starts[0] !== 0 || replayableArguments(text)) return text;
  const runs = starts.map((start, index) => text.slice(start, starts[index + 1]));
  // Some servers open or close every call with an empty object.
  const isEmpty = (run: string): boolean => run.trim() === '{}';
  const first = runs.findIndex((run) => !isEmpty(run));
  if (first < 0) return '{}';
  const said = runs.slice(first, runs.findLastIndex((run) => !isEmpty(run)) + 1);
  const joined = said.join('');
  if (replayableArguments(joined)) return joined;

  const last = said.at(-1) ?? '';
  const whole = replayableArguments(last);
  if (!whole) return withoutRepeat(joined);
  const before = joined.slice(0, -last.length);
  const same = canonicalJson(replayableArguments(before)) === canonicalJson(whole);
  return same || last.startsWith(before) || said.every((run) => last.startsWith(run)) ? last : withoutRepeat(joined);
}

/** For arguments that are not a JSON object: those written twice over, or encoded twice, become one. */
export function withoutRepeat(text: string): string {
  const half = text.slice(0, text.length / 2);
  const inner = text.startsWith('"') ? tryParseJson(text) : half + half === text ? half : undefined;
  return typeof inner === 'string' && replayableArguments(inner) ? inner : text;
}
