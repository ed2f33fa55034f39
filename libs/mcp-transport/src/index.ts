export type { Asking, Connection, ItemRequest, ToolAnswer, ToolCall } from './connection';
export { McpFailure, type Delivery, type FailureKind, type FailureStep } from './mcp-failure';
export { sourceTarget, targetKey, type HttpTarget, type StdioTarget, type Target, type TokenSource } from './target';
export { Connections, type ConnectionsOptions, type ItemListMethod, type Lister } from './connections';
export { mirroredHeaderProblem, mirroredHeaders } from './mirrored-headers';
export { secretsOf } from './secrets';
export { Commands, loadCommands } from './stdio/commands';
export { SHARED_PROCESS } from './stdio/processes';
export type { Announcement } from './announcements';
export { LIST_KINDS, type ListKind } from './offers';
export { CallDeadline } from './call-deadline';
export { Deadline } from './deadline';
export type { HttpPeer } from './http/http-link';
export {
  capabilitiesFor,
  declaredElicitation,
  ELICITATION_MODES,
  elicitationOf,
  modeOf,
  type Elicitation,
} from './elicitation';
export type { Ask } from './server-questions';
