export { mayOwnName, nameTools, qualifiedName, type ToolRef } from './name-tools';
export { isNearMiss, KnownNames, listItems, withoutLabel } from './near-miss';
