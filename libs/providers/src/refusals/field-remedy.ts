import { droppedHint, warningsFor, withField, withSetting, type Hint } from '../hints/drop-hint';
import { UNKNOWN_FIELD, type Refusal, type Remedy } from './remedy';

/** What each hint is called on the wire, in any dialect. */
const WIRE_NAMES: Record<Hint, RegExp> = {
  temperature: /\btemperature\b/i,
  topP: /\btop_?p\b/i,
  topK: /\btop_?k\b/i,
  seed: /\bseed\b/i,
  presencePenalty: /presence_?penalty|\bpenalty\b/i,
  frequencyPenalty: /frequency_?penalty|\bpenalty\b/i,
  parallelToolCalls: /parallel_?tool/i,
  reasoningSummary: /reasoning.summar/i,
  reasoningEffort: /effort\b|\bthinking(.?(level|budget|config))?\b|['"`]reasoning['"`]/i,
  thinkingBudgetTokens: /effort\b|\bthinking(.?(level|budget|config))?\b/i,
  verbosity: /\bverbosity\b/i,
  serviceTier: /service.?tier/i,
  promptCacheKey: /prompt_cache_key/i,
  promptCacheRetention: /prompt_cache_retention/i,
  safetyIdentifier: /safety_identifier|\buser_id\b/i,
};
/** A server that does not know one of these never will. Whether it takes the others may depend on the rest. */
const LASTING = new Set<Hint>([
  'verbosity',
  'promptCacheKey',
  'promptCacheRetention',
  'safetyIdentifier',
  'serviceTier',
]);
/** A value that is out of range is the app's mistake, and matches neither this nor `UNKNOWN_FIELD`. */
const NOT_TAKEN =
  /unsupported|(not|n't) (be )?(support|enabled|available|compatible)|deprecated|only .{0,40}(allowed|supported)|may only be|cannot both|must be one of|should be '|expected .thinking|invalid.(value|reasoning|service)/i;
const NEARER_EFFORT: Record<string, string> = { none: 'low', minimal: 'low', xhigh: 'high', max: 'high' };
/** Fields that the app's dialect has for the provider's own records. */
const RECORD_FIELDS = ['store', 'metadata', 'user', 'client_metadata', 'prompt_cache_options'];
const TOKEN_LIMIT = /max_?(completion_|output_?)?tokens/i;

/** For a refusal of a field that the answer can do without. */
export function fieldRemedy(refusal: Refusal): Remedy | undefined {
  const { said, terms } = refusal;
  const { request, profile } = terms;
  if (profile.encrypted_reasoning && /encrypted content is not supported|reasoning\.encrypted_content/i.test(said)) {
    return { lesson: { encrypted_reasoning: false } };
  }
  if (profile.cache_marks && request.dialect !== 'anthropic' && /cache_control/.test(said)) {
    return { lesson: { cache_marks: false } };
  }
  const bothAtOnce =
    /(function|tool).{0,60}(response.(mime type|format)|json mode)|(response_format|json mode).{0,60}(function|tool)/i;
  const excluded = /unsupported|not supported|incompatible|combined|cannot/i.test(said) && !/schema for/i.test(said);
  if (profile.format_with_tools && request.settings.responseFormat && bothAtOnce.test(said) && excluded) {
    return { lesson: { format_with_tools: false } };
  }
  const notTaken = UNKNOWN_FIELD.test(said) || NOT_TAKEN.test(said);
  return limitRemedy(refusal, notTaken) ?? (notTaken ? (hintRemedy(refusal) ?? ownFieldRemedy(refusal)) : undefined);
}

function limitRemedy({ said, terms: { request, profile } }: Refusal, notTaken: boolean): Remedy | undefined {
  const { settings, fields, fieldNames } = request;
  if (settings.maxOutputTokens === undefined || !TOKEN_LIMIT.test(said)) return undefined;
  // The model cannot write as much as the app allows, so its own limit is the lower one.
  if (/too large|valid range|less than or equal|at most|exceed|above.max|maximum allowed/i.test(said)) {
    const warning = `'${fieldNames.maxOutputTokens ?? 'max_tokens'}' was dropped: it is above this model's own limit.`;
    return { change: { request: withSetting(request, 'maxOutputTokens') }, warning };
  }
  const sent = request.dialect === 'openai' ? fieldNames.maxOutputTokens : profile.max_tokens_field;
  if (!notTaken || sent === undefined || !said.includes(sent)) return undefined;
  const other = sent === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens';
  if (request.dialect !== 'openai') return { lesson: { max_tokens_field: other } };
  const renamed = { ...fields, [sent]: undefined, [other]: settings.maxOutputTokens };
  return {
    change: { request: { ...request, fields: renamed, fieldNames: { ...fieldNames, maxOutputTokens: other } } },
  };
}

function hintRemedy({ said, terms: { request, profile } }: Refusal): Remedy | undefined {
  const sent = (Object.keys(WIRE_NAMES) as Hint[]).filter(
    (hint) => request.settings[hint] !== undefined && !profile.refused_hints.includes(hint),
  );
  const hint = sent.find((each) => WIRE_NAMES[each].test(said));
  if (!hint) return undefined;
  const unknown = UNKNOWN_FIELD.test(said);
  if (unknown && LASTING.has(hint)) return { lesson: { refused_hints: [...profile.refused_hints, hint] } };

  const effort = request.settings.reasoningEffort ?? '';
  const nearer = hint === 'reasoningEffort' && said.includes(effort) ? NEARER_EFFORT[effort] : undefined;
  if (typeof nearer === 'string' && !unknown) {
    const warning = `'${request.fieldNames[hint] ?? hint}' became '${nearer}': this model does not take '${effort}'.`;
    return { change: { request: withSetting(request, hint, nearer) }, warning };
  }
  return { change: { request: withSetting(request, hint) }, warning: warningsFor(request, hint)[0] };
}

function ownFieldRemedy({ said, terms: { request } }: Refusal): Remedy | undefined {
  const { fields, dialectHints = [] } = request;
  const words = new Set(said.split(/[^\w]+/));
  const field =
    dialectHints.find((path) => words.has(path.slice(path.lastIndexOf('.') + 1))) ??
    RECORD_FIELDS.find((name) => fields[name] !== undefined && words.has(name) && !words.has('role'));
  if (field === undefined) return undefined;
  const rest = { ...withField(request, field), dialectHints: dialectHints.filter((path) => path !== field) };
  return { change: { request: rest }, warning: fields[field] === false ? undefined : droppedHint(field) };
}
