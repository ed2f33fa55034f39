import type { ToolDefinition } from '@toolgate/conversation';
import { qualifiedName } from '@toolgate/naming';
import { LRUCache } from 'lru-cache';
import type { OfferedTool } from './model-tools';

/** The built-in search, under the names that APIs give an MCP tool. */
export const SEARCH_TOOL = { label: 'toolgate', tool: 'search_tools' } as const;
export const SEARCH_NAME = qualifiedName(SEARCH_TOOL.label, SEARCH_TOOL.tool);
export const RESULTS_PER_SEARCH = 5;

/** What a request adds to the search of its sources. */
export interface SearchOptions {
  /** The app's own tools that are offered only once they are found. */
  readonly functions?: readonly ToolDefinition[];
  /** Whether a query is a regular expression. */
  readonly patterns?: boolean;
  /** Whether a result keeps the definitions that it found, for an API whose reply shows them. */
  readonly keepsDefinitions?: boolean;
}

const FOUND = 'These tools can be called now:';
const NOT_FOUND = 'No tool matches. Try other words.';

/**
 * A search's result, as the model reads it. It has names only: a server's words and the model's own query would pass
 * for the gateway's.
 */
export function foundText(names: readonly string[]): string {
  return names.length > 0 ? [FOUND, ...names].join('\n') : NOT_FOUND;
}

/** The names in a search's result, best first. */
export function foundNames(text: string): string[] {
  return text.startsWith(`${FOUND}\n`) ? text.split('\n').slice(1) : [];
}

/** Gives the same object for the same words, which lets providers and journals reuse their form of it. */
const definitions = new LRUCache<string, OfferedTool>({ max: 1000 });

/** `subjects` say what there is to find, one line each. */
export function searchTool(subjects: readonly string[], { patterns }: SearchOptions): OfferedTool {
  const query = patterns
    ? 'A regular expression for the names and descriptions of tools, such as "create.*(issue|ticket)". Case is ignored.'
    : 'A few words for one action and what it acts on, such as "create issue", or the name of a tool.';
  const description = [
    `Finds tools that are not listed here. The best ${RESULTS_PER_SEARCH} matches can be called afterwards. Search before`,
    ' you say that something cannot be done, once for each action, and again with other words if nothing fits.',
    ' There are tools for:',
    ...subjects.map((subject) => `\n- ${subject}`),
  ].join('');
  const key = `${query}${description}`;
  let tool = definitions.get(key);
  if (!tool) {
    const properties = { query: { type: 'string', description: query } };
    const parameters = { type: 'object', properties, required: ['query'] };
    const definition = { name: SEARCH_NAME, description, parameters, source: SEARCH_TOOL.label };
    const listed = { description, annotations: { readOnlyHint: true, openWorldHint: false } };
    definitions.set(key, (tool = { ...SEARCH_TOOL, definition, listed }));
  }
  return tool;
}
