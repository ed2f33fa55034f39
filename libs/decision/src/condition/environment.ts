import { Environment } from '@marcbachmann/cel-js';
import { ConditionFailure } from './evaluation';

type Numeric = number | bigint;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

/** JSON numbers are doubles and `2` is an int, which CEL would not mix in `args.amount * 2`. */
function withMixedArithmetic(environment: Environment): Environment {
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const handler = (a: Numeric, b: Numeric): number => apply(exactDouble(a), exactDouble(b));
    environment.registerOperator(`double ${operator} int: double`, handler);
    environment.registerOperator(`int ${operator} double: double`, handler);
    if (operator === '%') environment.registerOperator('double % double: double', handler);
  }
  return environment;
}

function exactDouble(value: Numeric): number {
  if (typeof value === 'number' || Number.isSafeInteger(Number(value))) return Number(value);
  throw new ConditionFailure('an integer is too large to mix with a double');
}

/** Supplies CEL's operators and functions, on values of any type. */
export const library = withMixedArithmetic(new Environment({ unlistedVariablesAreDyn: true }));

const declaredOnly = (): never => {
  throw new Error('The checker does not evaluate');
};

export const VARIABLES = new Set(['args', 'tool', 'key', 'user', 'call_source', 'metadata', 'run']);

/** Parses conditions and checks their types. */
export const checker = withMixedArithmetic(new Environment({ homogeneousAggregateLiterals: false }))
  .registerVariable('args', 'map<string, dyn>')
  .registerVariable('tool', { schema: { source: 'string', name: 'string', annotations: 'map<string, dyn>' } })
  .registerVariable('key', { schema: { name: 'string' } })
  .registerVariable('user', 'string')
  .registerVariable('call_source', 'string')
  .registerVariable('metadata', 'map<string, string>')
  .registerVariable('run', { schema: { called: 'list<string>', tainted: 'bool' } })
  .registerOperator('string == null', declaredOnly)
  .registerOperator('int == double', declaredOnly)
  .registerOperator('double in list<int>', declaredOnly)
  .registerOperator('int in list<double>', declaredOnly)
  .registerFunction('matches(string, string): bool', declaredOnly);
