import { invalidField, type ToolgateError } from '@toolgate/contracts';
import type { Dialect, ModelRequest, ModelSettings } from '@toolgate/conversation';

const NEUTRAL: ModelSettings = { temperature: 1, topP: 1, presencePenalty: 0, frequencyPenalty: 0 };

export function cannotHonour(field: string, kind: Dialect, detail?: string): ToolgateError {
  return invalidField(
    field,
    `this model's provider, of kind '${kind}', cannot honour it${detail ? `: ${detail}` : '.'}`,
  );
}

export function droppedHint(field: string): string {
  return `'${field.slice(0, 100)}' was dropped: this model does not take it.`;
}

/** Whether the answer could differ without the setting. Many clients send these defaults with every request. */
export function matters(settings: ModelSettings, name: keyof ModelSettings): boolean {
  const value = settings[name];
  return value !== undefined && value !== NEUTRAL[name] && !(Array.isArray(value) && value.length === 0);
}

/** Refuses the fields that only the app's dialect has, and those of the `unsupported` settings that the app gave. */
export function refuseForeignFields(
  request: ModelRequest,
  kind: Dialect,
  unsupported: readonly (keyof ModelSettings)[],
): void {
  if (request.dialect === kind) return;
  const setting = unsupported.find((name) => matters(request.settings, name));
  const field = request.dialectOnly[0] ?? (setting && (request.fieldNames[setting] ?? setting));
  if (field !== undefined) throw cannotHonour(field, kind);
}
