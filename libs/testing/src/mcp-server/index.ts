export type { McpScript, RecordedMcpCall, RecordedMcpRequest, ScriptedResult, ScriptedTool } from './script';
export { startMcpServer, type ScriptedMcpServer } from './scripted-mcp-server';
export { officialServerScript, startEverything } from './start-everything';
