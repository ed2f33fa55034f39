export type { Connection, ToolAnswer, ToolCall } from './connection';
export { McpFailure, type Delivery, type FailureKind, type FailureStep } from './mcp-failure';
export { sourceTarget, targetKey, type HttpTarget, type StdioTarget, type Target, type TokenSource } from './target';
export { Connections, type ConnectionsOptions, type Lister } from './connections';
export { mirroredHeaderProblem, mirroredHeaders } from './mirrored-headers';
export { secretsOf } from './secrets';
export { Commands, loadCommands } from './stdio/commands';
export { SHARED_PROCESS } from './stdio/processes';
