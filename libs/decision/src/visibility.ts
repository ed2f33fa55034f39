import { memoize, type KeyPolicy, type Snapshot, type SourcePolicy } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import { pinsOf } from './accepted-hints';
import { itemKindOf, type ItemKind } from './item-names';
import { allowedItems, allowsItem, keyItems } from './items';
import { ruleMessage } from './match-rules';
import { coversLabel, coversTool, matchesAnyPattern } from './patterns';
import { mayBeRenamed, type Listed } from './renamed-tools';
import { enforced } from './rule-program';

/** One tool, as one caller asks for it. */
export interface Subject {
  readonly key: KeyPolicy;
  /** Null for an inline server. */
  readonly source: SourcePolicy | null;
  /** The registered label, or the request's for an inline server. */
  readonly label: string;
  /** Its `annotations` are those of `hintsFor`. With `request`, it stands for a resource or a prompt. */
  readonly tool: {
    readonly name: string;
    readonly fingerprint: string;
    readonly annotations: JsonObject;
    readonly request?: object;
  };
  /** All that the server listed along with it. */
  readonly listed: Listed;
  /** The request's `allowed_tools`: exact names, or null for all. */
  readonly requested: readonly string[] | null;
}

export type HiddenReason = 'not_allowed' | 'denied_tool' | 'key_scope' | 'not_requested' | 'unpinned' | 'rule';

export type Visibility =
  | { readonly visible: true }
  | { readonly visible: false; readonly reason: HiddenReason; readonly rule: string | null; readonly message: string };

const hidden = (reason: HiddenReason, message: string): Visibility => ({ visible: false, reason, rule: null, message });

const VISIBLE: Visibility = { visible: true };
const NOT_ALLOWED = hidden('not_allowed', "The tool is not among its source's allowed tools.");
const DENIED_TOOL = hidden('denied_tool', "The tool is among its source's denied tools.");
const KEY_SCOPE = hidden('key_scope', 'This key may not use the tool.');
const UNPINNED = hidden('unpinned', "The tool's definition is new or has changed, and no operator has accepted it.");
const RENAMED = hidden(
  'unpinned',
  'The tool is new, a tool that policy names has disappeared, and no operator has accepted it.',
);
const NOT_REQUESTED = hidden('not_requested', "The tool is not among the request's allowed tools.");

const ITEM_NOT_ALLOWED = hidden('not_allowed', 'It is not among the resources and prompts that its source allows.');
const ITEM_KEY_SCOPE = hidden('key_scope', 'This key may not use it.');

const setOf = memoize((list: readonly string[]) => new Set(list));

/** Whether a tool is offered to the model. Every check can only hide, so a request never widens policy. */
export function visibility(snapshot: Pick<Snapshot, 'rules'>, subject: Subject): Visibility {
  const { key, source, tool, requested } = subject;
  const label = source?.label ?? subject.label;
  if (tool.request) return source ? itemVisibility(snapshot, key, source, tool.name) : ITEM_NOT_ALLOWED;
  if (source) {
    if (matchesAnyPattern(source.denied_tools, tool.name)) return DENIED_TOOL;
    if (source.allowed_tools && !matchesAnyPattern(source.allowed_tools, tool.name)) return NOT_ALLOWED;
  }
  // The app chooses an inline server's label, so that label can satisfy no pattern of a key.
  if (key.tools && !(source && coversTool(key.tools, label, tool.name))) return KEY_SCOPE;
  const denied = hiddenByRule(snapshot, label, tool.name);
  if (denied) return denied;
  if (source?.pin && !pinsOf(source).has(tool.fingerprint)) return UNPINNED;
  if (source && mayBeRenamed(source, snapshot.rules, subject.listed, tool.name)) return RENAMED;
  return requested && !setOf(requested).has(tool.name) ? NOT_REQUESTED : VISIBLE;
}

/** Whether a caller may see and ask for the resource or prompt with this name in policy. */
export function itemVisibility(
  snapshot: Pick<Snapshot, 'rules'>,
  key: Pick<KeyPolicy, 'tools'>,
  source: SourcePolicy,
  name: string,
): Visibility {
  const kind = itemKindOf(name) as ItemKind;
  if (source.openapi || !allowsItem(allowedItems(source, kind), name)) return ITEM_NOT_ALLOWED;
  if (!allowsItem(keyItems(key, source.label, kind), name)) return ITEM_KEY_SCOPE;
  return hiddenByRule(snapshot, source.label, name) ?? VISIBLE;
}

/** False only if the caller can see no item of this kind, so that the source need not be asked. */
export function exposesItems(key: Pick<KeyPolicy, 'tools'>, source: SourcePolicy, kind: ItemKind): boolean {
  return !source.openapi && allowedItems(source, kind).length > 0 && keyItems(key, source.label, kind).length > 0;
}

function hiddenByRule({ rules }: Pick<Snapshot, 'rules'>, label: string, name: string): Visibility | undefined {
  for (const rule of enforced(rules)) {
    if (rule.effect === 'deny' && rule.when === null && !rule.limit && coversTool(rule.tools, label, name)) {
      return { visible: false, reason: 'rule', rule: rule.name, message: ruleMessage(rule) };
    }
  }
  return undefined;
}

/** Whether a key may use any tool of the registered source with this label. */
export function keyReaches(key: Pick<KeyPolicy, 'tools'>, label: string): boolean {
  return key.tools === null || coversLabel(key.tools, label);
}
