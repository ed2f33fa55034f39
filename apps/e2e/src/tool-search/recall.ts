import { readFileSync } from 'node:fs';
import { searchByWords, ToolIndex, type SearchableTool } from '@toolgate/tool-search';

interface LabelledSet {
  tools: (SearchableTool & { id: string; server: string })[];
  /** Any tool of a group satisfies it. */
  queries: { query: string; relevant: string[][] }[];
}

/** The share of a task's groups that are among the first `limit` results, averaged. Each server is a source. */
export async function recallAt(limit: number, path: string): Promise<{ recall: number; tools: number; tasks: number }> {
  const { tools: all, queries } = JSON.parse(readFileSync(path, 'utf8')) as LabelledSet;
  const collections = [];
  for (const about of new Set(all.map(({ server }) => server))) {
    const tools = all.filter(({ server }) => server === about);
    collections.push({ index: await ToolIndex.of(tools, (step) => step()), tools, count: tools.length, about });
  }
  let sum = 0;
  for (const { query, relevant } of queries) {
    const found = new Set(searchByWords(query, collections, limit).map(({ id }) => id));
    sum += relevant.filter((group) => group.some((id) => found.has(id))).length / relevant.length;
  }
  return { recall: sum / queries.length, tools: all.length, tasks: queries.length };
}
