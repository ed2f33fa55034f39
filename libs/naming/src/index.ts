export { mayOwnName, nameTools, qualifiedName, type ToolRef } from './name-tools';
