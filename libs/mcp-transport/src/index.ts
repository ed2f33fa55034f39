export type { Connection, ToolAnswer, ToolCall } from './connection';
export { McpFailure, type Delivery, type FailureKind, type FailureStep } from './mcp-failure';
export { sourceTarget, targetKey, type HttpTarget, type StdioTarget, type Target, type TokenSource } from './target';
