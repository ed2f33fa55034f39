import type { KeyPolicy, Rule, SourcePolicy, SourceTool } from '@toolgate/contracts';
import { visibility } from '@toolgate/decision';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/exact-json';
import type { ListedTool } from './listed-tool';

const UNSCOPED_KEY: KeyPolicy = { id: '', name: '', hash: '', tools: null, attach: [], context: {}, expires_at: null };

/** `accepted`: the definition that is pinned under the tool's name, if any. */
export function describeTool(
  { name, fingerprint, definition: text }: ListedTool,
  source: SourcePolicy,
  policy: { rules: Rule[] },
  accepted: Omit<ListedTool, 'name'> | undefined,
): SourceTool {
  const definition = parseJson(text) as JsonObject;
  const { description, annotations } = definition;
  const tool = { name, fingerprint, annotations: isJsonObject(annotations) ? annotations : {} };
  const verdict = visibility(policy, { key: UNSCOPED_KEY, source, label: source.label, tool, requested: null });
  const previous = accepted && !source.pins?.includes(fingerprint) ? accepted : null;
  return {
    name,
    description: typeof description === 'string' ? description : '',
    fingerprint,
    definition,
    reason: null,
    rule: null,
    message: null,
    ...verdict,
    pin: !source.pin ? null : previous ? 'changed' : accepted ? 'accepted' : 'new',
    previous: previous && { fingerprint: previous.fingerprint, definition: parseJson(previous.definition) },
  };
}
