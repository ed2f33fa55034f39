import { pick, type Draw } from './draw';
import type { ToolName } from './ledger';

/** The users who have connected an account. Every tenant has users of these names. */
export const USERS = ['ann', 'bob', 'cy'];

/** The most that `pay` may send for one user. A burst asks for about twice as much. */
export const CAP = 200;

/** What the provider bills for each round. */
export const ROUND = { input: 100, output: 2000 };
export const ROUND_TOKENS = ROUND.input + ROUND.output;

/** For each user of the metered key. A burst asks for 16 rounds. */
export const BUDGET_TOKENS = 10 * ROUND_TOKENS;

/** So many turns in a row are under way together, which makes a burst of them race for a cap or a budget. */
const BURST_TURNS = 8;
const BURSTS = ['pay', null, null, 'spend', null, null, null, null];

const USUAL: ToolName[][] = [
  ...Array.from({ length: 9 }, (): ToolName[] => ['book']),
  ...Array.from({ length: 4 }, (): ToolName[] => ['purge']),
  ...Array.from({ length: 3 }, (): ToolName[] => ['peek']),
  ['book', 'book'],
  ['book', 'purge'],
  ['book', 'refund'],
  ['peek', 'refund'],
];

export interface Plan {
  id: string;
  user: string;
  tools: ToolName[];
}

/** Whether a user's turns use the key that has a budget. */
export const isMetered = (user: string): boolean => user.startsWith('spender-');

/** Every tenant's turn of this number. */
export function planOf(number: number, draw: Draw): Plan {
  const id = `turn-${number}`;
  const burst = Math.floor(number / BURST_TURNS);
  switch (BURSTS[burst % BURSTS.length]) {
    case 'pay':
      return { id, user: `payer-${burst}`, tools: ['pay'] };
    case 'spend':
      return { id, user: `spender-${burst}`, tools: ['book'] };
    default:
      return { id, user: pick(USERS, draw('user', id)), tools: pick(USUAL, draw('tools', id)) };
  }
}
