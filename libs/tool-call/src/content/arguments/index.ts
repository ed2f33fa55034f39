export { checkArguments } from './check-arguments';
export { schemaProblems } from './schema-problems';
export { OutOfTime, withinTime } from './time-limit';
