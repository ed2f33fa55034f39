import { invalidField, type ToolgateError } from '@toolgate/contracts';
import type { Dialect } from '@toolgate/conversation';

export function cannotHonour(field: string, kind: Dialect, detail?: string): ToolgateError {
  return invalidField(
    field,
    `this model's provider, of kind '${kind}', cannot honour it${detail ? `: ${detail}` : '.'}`,
  );
}
