import type { CatalogInstructions } from '@toolgate/discovery';
import { secretsOf, type Target } from '@toolgate/mcp-transport';
import { cleanServerText } from './clean-definition';
import { cutPoint, maskSecrets } from './results';

/** In UTF-16 units. */
const MAX_LENGTH = 10_000;

export interface CleanInstructions {
  /** For a model or a client. Empty if nothing visible is left. */
  readonly text: string;
  /** `{ instructions }` as JSON text for review: masked, but uncut and with its invisible characters. */
  readonly definitionText: string;
}

/** A catalog belongs to one set of credentials, so the instructions alone are the key. */
const cleaned = new WeakMap<CatalogInstructions, CleanInstructions>();

export function cleanInstructions(instructions: CatalogInstructions, target: Target): CleanInstructions {
  const known = cleaned.get(instructions);
  if (known) return known;

  const whole = cleanServerText(instructions.text, target).trim();
  const note = `[The instructions were truncated: they are longer than ${MAX_LENGTH} characters.]`;
  const fresh = {
    text: whole.length <= MAX_LENGTH ? whole : `${whole.slice(0, cutPoint(whole, MAX_LENGTH))}\n${note}`,
    definitionText: JSON.stringify({ instructions: maskSecrets(instructions.text, secretsOf(target)) }),
  };
  cleaned.set(instructions, fresh);
  return fresh;
}
