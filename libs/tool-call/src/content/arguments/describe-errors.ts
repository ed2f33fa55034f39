import type { ErrorObject } from 'ajv';

export const MAX_PHRASES = 6;
/** A longer name or message is left out whole, because half a secret could not be masked. */
const MAX_PART_LENGTH = 350;

/** Ajv's errors as phrases such as `'items[0].count' must be integer`. They quote names, never values. */
export function describeErrors(errors: readonly ErrorObject[], whole: string): string {
  const phrases = [...new Set(errors.slice(0, MAX_PHRASES).map((error) => describe(error, whole)))];
  if (errors.length > MAX_PHRASES) phrases.push(`and ${errors.length - MAX_PHRASES} more`);
  return phrases.join('; ');
}

function describe({ instancePath, keyword, params, message = 'is not valid' }: ErrorObject, whole: string): string {
  const steps = instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const { missingProperty, additionalProperty, unevaluatedProperty } = params as Record<string, string | undefined>;
  const surplus = additionalProperty ?? unevaluatedProperty;
  if (surplus !== undefined) return `${fieldName([...steps, surplus])} is not allowed`;
  if (keyword === 'required') return `${fieldName([...steps, String(missingProperty)])} is required`;
  const problem = message.length > MAX_PART_LENGTH ? `must satisfy its '${keyword}'` : message;
  return `${steps.length === 0 ? whole : fieldName(steps)} ${problem}`;
}

export function fieldName(steps: string[]): string {
  const name = steps.map((step, index) => (/^\d+$/.test(step) ? `[${step}]` : index ? `.${step}` : step)).join('');
  return name.length > MAX_PART_LENGTH ? 'a field with a very long name' : `'${name}'`;
}
