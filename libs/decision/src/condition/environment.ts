import { Environment } from '@marcbachmann/cel-js';

const declaredOnly = (): never => {
  throw new Error('The checker does not evaluate');
};

export const VARIABLES = new Set(['args', 'tool', 'key', 'user', 'identity', 'call_source', 'metadata', 'run', 'now']);

/** The names before the dot in `math.abs(x)` and the like. */
export const NAMESPACES = new Set(['math', 'sets']);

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

for (const namespace of NAMESPACES) {
  checker.registerType(namespace, class {}).registerVariable(namespace, namespace);
}
const MAX_COMPARED = 8;
const numbers = (count: number): string => Array<string>(count).fill('dyn').join(', ');
for (const signature of [
  'string.charAt(int): string',
  'string.replace(string, string): string',
  'string.replace(string, string, int): string',
  'string.reverse(): string',
  'list.reverse(): list<dyn>',
  'list.slice(int, int): list<dyn>',
  'list.flatten(): list<dyn>',
  ...['contains', 'equivalent', 'intersects'].map((name) => `sets.${name}(list, list): bool`),
  ...['abs', 'sign', 'ceil', 'floor', 'round', 'trunc'].flatMap((name) =>
    ['int', 'uint', 'double'].map((type) => `math.${name}(${type}): dyn`),
  ),
  ...['int', 'uint', 'double'].map((type) => `math.sqrt(${type}): double`),
  'math.sum(list): double',
  ...['isInf', 'isFinite'].map((name) => `math.${name}(double): bool`),
  ...['greatest', 'least'].flatMap((name) =>
    Array.from({ length: MAX_COMPARED }, (_, index) => `math.${name}(${numbers(index + 1)}): dyn`),
  ),
]) {
  checker.registerFunction(signature, declaredOnly);
}
