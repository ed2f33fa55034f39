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
} from './call/call';
export { saysNotRun } from './call/call-result';
export { CallMeta } from './context/call-meta';
export type { CallContext, Caller } from './context/caller';
export { reachesUntrusted, scopeOf, type Identity, type Policy, type Principal } from './context/principal';
export { holdsFence, isAppOnly } from './content/results';
export { instructionsText, type SourceInstructions } from './toolset/instructions';
export type { KnownTool } from './toolset/known-tool';
export type { NamedTool, OfferedTool } from './toolset/model-tools';
export { foundNames, foundText, SEARCH_NAME, SEARCH_TOOL, type SearchOptions } from './toolset/search-tool';
export { openToolset, type Toolset, type ToolsetOptions } from './toolset/open-toolset';
export { voucherOf } from './sources/credentials/credential-for';
export { reportCommand } from './sources/report-command';
export { RunMemory, sumFacts, TAINT } from './context/run-memory';
export { readSharedResult, writeSharedResult } from './call/shared-result';
export { reportedDefinitions } from './sources/report-catalog';
export type { SourceRequest, ToolFilter } from './sources/source-request';
export type { ToolRuntime } from './context/tool-runtime';
export { cleanServerText } from './content/clean-definition';
export { ITEM_LISTS, readItemEntry } from './content/item-entries';
export { appOf } from './content/results';
export { itemCall } from './toolset/item-call';
export { SourceItems, type ItemListing, type SourcesWatch } from './toolset/source-items';
export { isAsking, type AskingCall, type Question } from './call/call';
export { lostAfterAsking } from './call/call-result';
export { pausedCallIn, readPauseText, UnknownPause, writePauseText } from './call/questions/paused-call';
export { CANCELLED, formProblems, readUserAnswer, type UserAnswer } from './call/questions/user-answer';
export { PausedCalls } from './context/paused-calls';
