import type { ModelRequest, ModelSettings } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

/** The settings without which an answer still means what the app expects. */
export type Hint = Exclude<keyof ModelSettings, 'maxOutputTokens' | 'stop' | 'responseFormat'>;

/** Many clients send these defaults with every request. */
const NEUTRAL: ModelSettings = {
  temperature: 1,
  topP: 1,
  presencePenalty: 0,
  frequencyPenalty: 0,
  parallelToolCalls: true,
  reasoningSummary: 'auto',
  verbosity: 'medium',
  serviceTier: 'auto',
  promptCacheRetention: 'in_memory',
};

/** Whether the answer could differ without the setting. */
export function matters(settings: ModelSettings, name: keyof ModelSettings): boolean {
  return settings[name] !== undefined && settings[name] !== NEUTRAL[name];
}

export function droppedHint(field: string): string {
  return `'${field.slice(0, 100)}' was dropped: this model does not take it.`;
}

/** The warning for a setting that is not sent, or none if it made no difference. */
export function warningsFor({ settings, fieldNames }: ModelRequest, name: keyof ModelSettings): string[] {
  // The identifier names the user to the gateway too, so it has done its work.
  return name !== 'safetyIdentifier' && matters(settings, name) ? [droppedHint(fieldNames[name] ?? name)] : [];
}

/** The request with another value for a setting, or with none, among the app's own fields too. */
export function withSetting(request: ModelRequest, name: keyof ModelSettings, value?: string | number): ModelRequest {
  const field = request.fieldNames[name];
  const changed = field === undefined ? request : withField(request, field, value);
  return { ...changed, settings: { ...request.settings, [name]: value } };
}

/** `path` has dots between its steps. A field that the app did not write is not added. */
export function withField(request: ModelRequest, path: string, value?: Json): ModelRequest {
  return { ...request, fields: replaced(request.fields, path.split('.'), value) };
}

function replaced(fields: JsonObject, [step = '', ...rest]: string[], value: Json | undefined): JsonObject {
  const inner = fields[step];
  if (inner === undefined) return fields;
  if (rest.length === 0) return { ...fields, [step]: value };
  return isJsonObject(inner) ? { ...fields, [step]: replaced(inner, rest, value) } : fields;
}
