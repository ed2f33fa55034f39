export { nameTools, qualifiedName, type ToolRef } from './name-tools';
