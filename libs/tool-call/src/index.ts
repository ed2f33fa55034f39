export type {
  AppAnswer,
  CallDecision,
  CallRecorder,
  CallRequest,
  CallResult,
  CallState,
  HeldCall,
  Hold,
  Refusal,
} from './call';
export { CallMeta } from './call-meta';
export { scopeOf, type CallContext, type Caller, type Policy, type Principal } from './caller';
export { holdsFence } from './clean-result';
export type { OfferedTool } from './offered-tool';
export { openToolset, type Toolset, type ToolsetOptions } from './open-toolset';
export { reportCommand } from './report-command';
export { RunMemory, sumFacts, TAINT } from './run-memory';
export { writeSharedResult } from './shared-result';
export { shownTool } from './shown-tool';
export type { SourceRequest, ToolFilter } from './source-request';
export type { ToolRuntime } from './tool-runtime';
