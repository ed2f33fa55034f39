export { checkArguments } from './check-arguments';
export { schemaProblems } from './schema-problems';
export { OutOfTime, paced, withinTime } from './time-limit';
