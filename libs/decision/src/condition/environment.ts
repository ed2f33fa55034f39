import { Environment } from '@marcbachmann/cel-js';

const declaredOnly = (): never => {
  throw new Error('The checker does not evaluate');
};

export const VARIABLES = new Set(['args', 'tool', 'key', 'user', 'identity', 'call_source', 'metadata', 'run', 'now']);

const TIMESTAMP = 'google.protobuf.Timestamp';
const DURATION = 'google.protobuf.Duration';

/** Parses conditions and checks their types. It is also told what `standard/` defines and the library lacks. */
export const checker = new Environment({ homogeneousAggregateLiterals: false })
  .registerVariable('args', 'map<string, dyn>')
  .registerVariable('tool', { schema: { source: 'string', name: 'string', annotations: 'map<string, dyn>' } })
  .registerVariable('key', { schema: { name: 'string' } })
  .registerVariable('user', 'string')
  .registerVariable('identity', { schema: { verified: 'bool', groups: 'list<string>', claims: 'map<string, dyn>' } })
  .registerVariable('call_source', 'string')
  .registerVariable('metadata', 'map<string, string>')
  .registerVariable('run', { schema: { called: 'list<string>', tainted: 'bool' } })
  .registerVariable('now', TIMESTAMP)
  .registerFunction('trusted(dyn): bool', declaredOnly)
  .registerOperator('string == null', declaredOnly)
  .registerOperator('int == double', declaredOnly)
  .registerOperator('double in list<int>', declaredOnly)
  .registerOperator('int in list<double>', declaredOnly)
  .registerOperator('double % double: double', declaredOnly)
  .registerFunction('matches(string, string): bool', declaredOnly)
  .registerFunction('int(uint): int', declaredOnly)
  .registerFunction(`int(${TIMESTAMP}): int`, declaredOnly)
  .registerFunction(`string(${TIMESTAMP}): string`, declaredOnly)
  .registerFunction(`string(${DURATION}): string`, declaredOnly)
  .registerFunction(`timestamp(${TIMESTAMP}): ${TIMESTAMP}`, declaredOnly)
  .registerFunction(`duration(${DURATION}): ${DURATION}`, declaredOnly);

for (const operator of ['+', '-', '*', '/', '%']) {
  checker.registerOperator(`double ${operator} int: double`, declaredOnly);
  checker.registerOperator(`int ${operator} double: double`, declaredOnly);
}
for (const operator of ['<', '<=', '>', '>=']) checker.registerOperator(`bytes ${operator} bytes`, declaredOnly);
