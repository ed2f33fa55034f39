import { COLLECTIONS } from './collections';
import { CONVERSIONS } from './conversions';
import { MATH } from './math';
import { NUMBERS } from './numbers';
import { ORDERINGS } from './orderings';
import type { Overloads } from './overloads';
import { STRINGS } from './strings';
import { TIMES } from './times';

/** CEL's operators and functions by name, as its specification and its extensions define them. */
export const STANDARD = new Map<string, Overloads>([['!_', { bool: (value: boolean): boolean => !value }]]);

for (const definitions of [NUMBERS, MATH, ORDERINGS, CONVERSIONS, STRINGS, COLLECTIONS, TIMES]) {
  for (const [name, overloads] of Object.entries(definitions)) {
    STANDARD.set(name, { ...STANDARD.get(name), ...overloads });
  }
}
