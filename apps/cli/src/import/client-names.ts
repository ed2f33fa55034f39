/** Apart from their formats, so that listing them in the help loads no parser. */
export const CLIENT_NAMES = [
  'claude',
  'cline',
  'codex',
  'continue',
  'copilot',
  'cursor',
  'gemini',
  'goose',
  'kiro',
  'opencode',
  'vscode',
  'windsurf',
  'zed',
] as const;

export type ClientName = (typeof CLIENT_NAMES)[number];
