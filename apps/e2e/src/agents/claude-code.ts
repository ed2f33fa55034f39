import type { Agent } from './agents';

export const claudeCode: Agent = {
  title: 'Claude Code',
  npmPackage: '@anthropic-ai/claude-code',
  ownKind: 'anthropic',
  env: {
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_AUTOUPDATER: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  },
  script: ({ setUp, prompt, model }) =>
    `${setUp}\nclaude --print '${prompt}' ${model ? `--model ${model}` : ''} --allowedTools mcp__toolgate`,
  readFile: (path, tools) => (tools.includes('Read') ? { name: 'Read', arguments: { file_path: path } } : undefined),
  callMcp(name, args, tools) {
    const tool = `mcp__toolgate__${name}`;
    return tools.includes(tool)
      ? { name: tool, arguments: args }
      : { name: 'ToolSearch', arguments: { query: 'depot' } };
  },
};
