import { memoize, type KeyPolicy, type SourceInput } from '@toolgate/contracts';
import { itemKindOf, plainUri, type ItemKind } from './item-names';
import { matchesAnyPattern, matchesPattern } from './patterns';

type Limits = Pick<SourceInput, 'allowed_tools' | 'denied_tools' | 'pin' | 'allowed_resources' | 'allowed_prompts'>;

/** What rules see as the annotations of a resource or a prompt. */
export const ITEM_HINTS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true };

/**
 * The patterns of the resources or prompts that a source exposes. One whose tools are restricted exposes none unasked,
 * since they may give what a hidden tool would.
 */
export function allowedItems(source: Limits, kind: ItemKind): readonly string[] {
  const allowed = kind === 'resource' ? source.allowed_resources : source.allowed_prompts;
  if (allowed) return allowed;
  const restricted = source.pin || source.denied_tools.length > 0 || source.allowed_tools?.includes('*') === false;
  return restricted ? NONE : ALL;
}

/** The same for a key. Only `label/*` and patterns that name the kind count, so that `label/r*` opens no resource. */
export function keyItems({ tools }: Pick<KeyPolicy, 'tools'>, label: string, kind: ItemKind): readonly string[] {
  if (tools === null) return ALL;
  return tools.flatMap((pattern) => {
    const slash = pattern.indexOf('/');
    const name = pattern.slice(slash + 1);
    if (slash !== -1 && !matchesPattern(pattern.slice(0, slash), label)) return [];
    return name === '*' ? name : itemKindOf(name) === kind ? name.slice(kind.length + 1) : [];
  });
}

/** Whether such patterns cover the item with this name in policy. */
export function allowsItem(patterns: readonly string[], name: string): boolean {
  const own = name.slice(name.indexOf(':') + 1);
  if (itemKindOf(name) === 'prompt') return matchesAnyPattern(patterns, own);
  return !climbs(own) && matchesAnyPattern(uriPatterns(patterns), plainUri(own));
}

const ALL = ['*'];
const NONE: string[] = [];

const uriPatterns = memoize((patterns: readonly string[]) =>
  patterns.map((pattern) => plainUri(pattern.replace(/\{[^{}]*\}/g, '*'))),
);

/** Whether a server could resolve the URI to one outside what it begins with. URL parsers drop control characters. */
function climbs(uri: string): boolean {
  const [path = ''] = uri.split(/[?#]/, 1);
  const decoded = path.replace(/%(?:25)*(2e|2f|5c|00)/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return /\p{Cc}|^\s|\s$/u.test(uri) || /\0|(^|[:/\\])\.\.($|[/\\;])/.test(decoded);
}
