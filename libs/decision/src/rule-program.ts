import { memoize, type Rule } from '@toolgate/contracts';
import { compileExpression, type Expression, type Role } from './condition/compile-condition';

/** A rule's expressions, each under the name of its field. `sum` and `per` are there only for a limit. */
export type RuleProgram = Readonly<Partial<Record<Role, Expression>>>;

/** The CEL texts that a rule has. */
export function expressionsOf({ when, limit }: Pick<Rule, 'when' | 'limit'>): [Role, string][] {
  const texts: [Role, string | null | undefined][] = [
    ['when', when],
    ['sum', limit?.sum],
    ['per', limit?.per],
  ];
  return texts.filter((entry): entry is [Role, string] => typeof entry[1] === 'string');
}

/** Where in a rule an expression stands. */
export function fieldOf(role: Role): string {
  return role === 'when' ? role : `limit.${role}`;
}

/** An expression that does not compile fails on every call, and reads nothing. */
export const programOf = memoize((rule: Rule): RuleProgram =>
  Object.fromEntries(expressionsOf(rule).map(([role, text]) => [role, compile(text, role)])),
);

function compile(text: string, role: Role): Expression {
  try {
    return compileExpression(text, role);
  } catch (error) {
    const evaluate = (): never => {
      throw error;
    };
    return { evaluate, reads: new Set(), argumentPaths: [], paths: [] };
  }
}

/** Whether one of the rule's expressions reads this variable, or for `trusted` calls that function. */
function ruleReads(rule: Rule, name: string): boolean {
  return Object.values(programOf(rule)).some(({ reads }) => reads.has(name));
}

/** Whether any rule reads `run`. A decision may then depend on the calls just before it. */
export const readsRun = memoize((rules: readonly Rule[]) => rules.some((rule) => ruleReads(rule, 'run')));

/** Whether any rule calls `trusted()`. */
export const readsTrusted = memoize((rules: readonly Rule[]) => rules.some((rule) => ruleReads(rule, 'trusted')));

/** The rules that are not in monitor mode. */
export const enforced = memoize((rules: readonly Rule[]): readonly Rule[] =>
  rules.filter(({ mode }) => mode !== 'monitor'),
);
