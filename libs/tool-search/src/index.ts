export { compilePattern, PatternError, searchByPattern } from './search-by-pattern';
export { searchByWords, type Collection } from './search-by-words';
export { ToolIndex } from './tool-index';
export type { SearchableTool } from './tool-text';
