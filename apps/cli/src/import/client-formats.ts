import { resolve } from 'node:path';
import { isJsonObject } from '@toolgate/exact-json';
import type { ClientName } from './client-names';
import type { ReferenceForm } from './client-variables';
import { agentLimits, claudeLimits, type FileLimits, geminiLimits, opencodeLimits, zedLimits } from './file-limits';
import type { FileSettings } from './file-settings';

/** Where clients give the same text different meanings. The names of an entry's fields are shared by all. */
export interface ClientFormat {
  references: readonly ReferenceForm[];
  /** Whether references are filled in only for a URL and headers, and then first from the entry's own variables. */
  isRemoteOnly?: true;
  /** The unit of `timeout`. With `either`, its size tells. With `unrelated`, it is no limit on calls. */
  timeout: 'seconds' | 'milliseconds' | 'either' | 'unrelated';
  /** Whether a `*` in an entry's list of allowed tools stands only for itself, and so allows nothing. */
  hasExactNames?: true;
  limits: readonly FileLimits[];
}

/** Many clients keep `mcpServers`, so the limits of each are looked for in all. */
const usual: ClientFormat = {
  references: ['${NAME}'],
  timeout: 'either',
  limits: [claudeLimits, geminiLimits, agentLimits],
};
const inMilliseconds: ClientFormat = { ...usual, timeout: 'milliseconds' };
const shellLike: ClientFormat = { ...inMilliseconds, references: ['${NAME}', '$NAME'] };

const FORMATS: Record<ClientName, ClientFormat> = {
  claude: inMilliseconds,
  cline: { ...usual, timeout: 'seconds' },
  codex: { references: [], hasExactNames: true, timeout: 'either', limits: [] },
  continue: { references: ['${{ NAME }}'], timeout: 'either', limits: [] },
  copilot: shellLike,
  cursor: usual,
  gemini: { ...shellLike, hasExactNames: true },
  goose: { references: ['${NAME}', '$NAME'], isRemoteOnly: true, hasExactNames: true, timeout: 'seconds', limits: [] },
  kiro: inMilliseconds,
  opencode: { references: ['{env:NAME}'], timeout: 'unrelated', limits: [opencodeLimits] },
  vscode: usual,
  windsurf: usual,
  // Its `timeout` was in milliseconds before it was in seconds.
  zed: { references: [], timeout: 'either', limits: [zedLimits] },
};

const BY_LIST = new Map<string, ClientName>([
  ['mcp_servers', 'codex'],
  ['context_servers', 'zed'],
  ['extensions', 'goose'],
  ['mcp', 'opencode'],
]);

/** The first that fits the file's path tells whose `mcpServers` it has. */
const BY_PATH: [RegExp, ClientName][] = [
  [/\/\.?(claude|claude_desktop_config)\.json$|\/\.mcp\.json$|\/\.claude\/[^/]*$/, 'claude'],
  [/\/(cline_)?mcp_settings\.json$|\/\.(roo|kilocode)\/[^/]*$/, 'cline'],
  [/\/\.(kiro|amazonq|aws\/amazonq)\//, 'kiro'],
  [/\/\.cursor\/[^/]*$/, 'cursor'],
  [/\/mcp_config\.json$/, 'windsurf'],
  [/\/mcp-config\.json$/, 'copilot'],
  [/\/(settings\.json|[^/]*(gemini|qwen)[^/]*)$/, 'gemini'],
];

/** The format of the list of servers at `path`, by the client that was named or else by what the file shows. */
export function formatOf(settings: FileSettings, path: readonly string[], named?: ClientName): ClientFormat {
  const client = named ?? clientOf(settings, path);
  const format = client ? FORMATS[client] : usual;
  // A wrong name must not let through what the file disables.
  const limits = named ? [...new Set([...format.limits, ...formatOf(settings, path).limits])] : format.limits;
  return { ...format, limits };
}

function clientOf(settings: FileSettings, path: readonly string[]): ClientName | undefined {
  const list = settings.at(...path);
  if (Array.isArray(list)) return 'continue';
  const entries = Object.values(isJsonObject(list) ? list : {}).filter(isJsonObject);
  const has = (...fields: string[]): boolean => entries.some((entry) => fields.some((field) => field in entry));
  if (path.at(-1) !== 'mcpServers') {
    const isOpencode = path[0] === 'mcp' && entries.some(({ type }) => type === 'local' || type === 'remote');
    return isOpencode ? 'opencode' : BY_LIST.get(path.join('/'));
  }
  const file = resolve(settings.file.path).replaceAll('\\', '/').toLowerCase();
  const byPath = BY_PATH.find(([pattern]) => pattern.test(file))?.[1];
  if (byPath) return byPath;
  if (has('httpUrl', 'trust', 'includeTools', 'excludeTools') || settings.at('mcp')) return 'gemini';
  return has('tools') ? 'copilot' : undefined;
}
