import { ANY_DEPTH, parseArgumentPath, REDACTED } from '@toolgate/contracts';
import { matchesPattern } from '@toolgate/decision';
import { isJsonObject, stringifyJson, tryParseJson, type Json } from '@toolgate/exact-json';

/** What is left of a path. Null is its end. */
type Rest = { readonly name: string; readonly next: Rest } | null;

/** Replaces each value at one of the paths, and hands it to `onHidden`. Gives `value` itself if there is none. */
export function hidePaths(value: Json, paths: readonly string[], onHidden: (value: Json) => void): Json {
  const readings = paths.flatMap((path) => {
    const names = parseArgumentPath(path.toLowerCase()) ?? [];
    // A rule would write `args.card`.
    return names[0] === 'args' && names.length > 1 ? [names, names.slice(1)] : [names];
  });
  const starts = readings.map((names) => names.reduceRight<Rest>((next, name) => ({ name, next }), null));
  return hide(value, starts, onHidden);
}

function hide(value: Json, rests: readonly Rest[], onHidden: (value: Json) => void): Json {
  if (rests.length === 0) return value;
  if (rests.includes(null)) {
    onHidden(value);
    return REDACTED;
  }
  if (Array.isArray(value)) {
    // A path need not mention a list.
    const items = value.map((item, at) => hide(item, [...new Set([...rests, ...after(rests, `${at}`)])], onHidden));
    return items.some((item, at) => item !== value[at]) ? items : value;
  }
  if (isJsonObject(value)) {
    const members = Object.entries(value).map(
      ([key, member = null]) => [key, hide(member, after(rests, key.toLowerCase()), onHidden)] as const,
    );
    return members.some(([key, member]) => member !== value[key]) ? Object.fromEntries(members) : value;
  }
  if (typeof value !== 'string' || !/^\s*(\{|\[\s*[[{"])/.test(value)) return value;
  // Models often write an object as a string of JSON, and not always as valid JSON.
  const inner = tryParseJson(value);
  if (inner === undefined) return rests.some((rest) => mentions(value, rest)) ? hide(value, [null], onHidden) : value;
  const hidden = hide(inner, rests, onHidden);
  return hidden === inner ? value : stringifyJson(hidden);
}

/** What is left of the paths inside the member `key`. */
function after(rests: readonly Rest[], key: string): Rest[] {
  const advance = (rest: Rest): Rest[] => {
    if (rest === null) return [null];
    if (rest.name === ANY_DEPTH) return [rest, ...advance(rest.next)];
    return matchesPattern(rest.name, key) ? [rest.next] : [];
  };
  return [...new Set(rests.flatMap(advance))];
}

function mentions(text: string, rest: Rest): boolean {
  return rest === null || (matchesPattern(`*${rest.name}*`, text.toLowerCase()) && mentions(text, rest.next));
}
