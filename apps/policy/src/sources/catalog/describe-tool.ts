import type { KeyPolicy, Rule, SourceInstructions, SourcePolicy, SourceTool } from '@toolgate/contracts';
import { hintsFor, visibility } from '@toolgate/decision';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/exact-json';
import type { ListedTool } from './listed-tool';

export const UNSCOPED_KEY: KeyPolicy = {
  id: '',
  name: '',
  hash: '',
  tools: null,
  models: null,
  attach: [],
  context: {},
  require_user_token: false,
  expires_at: null,
};

/** `accepted`: the definition that is accepted under the tool's name, if any. */
export function describeTool(
  { name, fingerprint, definition: text }: ListedTool,
  { source, rules, listed }: { source: SourcePolicy; rules: Rule[]; listed: ListedTool[] },
  accepted: Omit<ListedTool, 'name'> | undefined,
): SourceTool {
  const definition = parseJson(text) as JsonObject;
  const { description, annotations } = definition;
  const tool = { name, fingerprint, annotations: isJsonObject(annotations) ? annotations : {} };
  const subject = { key: UNSCOPED_KEY, source, label: source.label, tool, listed, requested: null };
  return {
    name,
    description: typeof description === 'string' ? description : '',
    fingerprint,
    definition,
    hints: hintsFor(source, tool),
    reason: null,
    rule: null,
    message: null,
    ...visibility({ rules }, subject),
    ...pinState(source, fingerprint, accepted),
  };
}

export function describeInstructions(
  { fingerprint, definition }: ListedTool,
  source: SourcePolicy,
  accepted: Omit<ListedTool, 'name'> | undefined,
): SourceInstructions {
  const { instructions: text } = parseJson(definition) as { instructions: string };
  const state = pinState(source, fingerprint, accepted);
  return { text, fingerprint, visible: !source.pin || state.pin === 'accepted', ...state };
}

function pinState(
  source: SourcePolicy,
  fingerprint: string,
  accepted: Omit<ListedTool, 'name'> | undefined,
): Pick<SourceTool, 'pin' | 'previous'> {
  const previous = accepted && !source.pins?.includes(fingerprint) ? accepted : null;
  return {
    pin: previous ? 'changed' : !accepted ? 'new' : source.pin ? 'accepted' : null,
    previous: previous && { fingerprint: previous.fingerprint, definition: parseJson(previous.definition) },
  };
}
