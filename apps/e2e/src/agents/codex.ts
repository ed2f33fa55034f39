import type { ScriptedCall } from '@toolgate/testing';
import type { Agent } from './agents';

const QUIET = [
  'check_for_update_on_startup=false',
  'analytics.enabled=false',
  'feedback.enabled=false',
  'otel.metrics_exporter=none',
];
/** Nobody is there to confirm a call. */
const CONFIRMED = 'mcp_servers.toolgate.default_tools_approval_mode=approve';

export const codex: Agent = {
  title: 'Codex CLI',
  npmPackage: '@openai/codex',
  ownKind: 'openai-responses',
  env: {},
  script({ setUp, prompt, model }) {
    const settings = [
      ...QUIET,
      ...(setUp.includes('[mcp_servers.') ? [CONFIRMED] : []),
      ...(model ? [`model=${model}`] : []),
    ];
    return [
      `mkdir ~/.codex; cat > ~/.codex/config.toml <<'END'\n${setUp}\nEND`,
      `codex exec --skip-git-repo-check ${settings.map((setting) => `-c ${setting}`).join(' ')} '${prompt}'`,
    ].join('\n');
  },
  readFile: (path, tools) => callOwn('exec_command', { cmd: `cat ${path}` }, tools),
  callMcp: (name, args, tools) =>
    callOwn(`mcp__toolgate__${name}`, args, tools) ?? callOwn('tool_search', { query: 'depot shelf' }, tools),
};

/** With its newest models, Codex offers one tool that runs JavaScript, and the others only inside that. */
function callOwn(name: string, args: Record<string, string>, tools: readonly string[]): ScriptedCall | undefined {
  if (tools.includes(name)) return { name, arguments: args };
  const exec = tools.find((tool) => /(^|__)exec$/.test(tool));
  return exec ? { name: exec, arguments: { input: `text(await tools.${name}(${JSON.stringify(args)}))` } } : undefined;
}
