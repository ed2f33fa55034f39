import { invalidField, type ToolgateError } from '@toolgate/contracts';
import type { Dialect, ModelRequest, ModelSettings } from '@toolgate/conversation';

export function cannotHonour(field: string, kind: Dialect, detail?: string): ToolgateError {
  return invalidField(
    field,
    `this model's provider, of kind '${kind}', cannot honour it${detail ? `: ${detail}` : '.'}`,
  );
}

/** Refuses the fields that only the app's dialect has, and those of the `unsupported` settings that the app gave. */
export function refuseForeignFields(
  request: ModelRequest,
  kind: Dialect,
  unsupported: readonly (keyof ModelSettings)[],
): void {
  if (request.dialect === kind) return;
  const setting = unsupported.find((name) => request.settings[name] !== undefined);
  const field = request.dialectOnly[0] ?? (setting && (request.fieldNames[setting] ?? setting));
  if (field !== undefined) throw cannotHonour(field, kind);
}
