import { readFileSync } from 'node:fs';

const PAGE = 'docs/clients.md';

export interface SetUp {
  /** The lines that make Toolgate the agent's model API. */
  readonly modelApi: string;
  /** The lines that make Toolgate one of its MCP servers. */
  readonly mcp: string;
}

/** The first two code blocks under an agent's heading in the manual. */
export function documentedSetUp(heading: string): SetUp {
  const section = readFileSync(PAGE, 'utf8')
    .split(/^##+ /m)
    .find((text) => text.startsWith(`${heading}\n`));
  const [modelApi, mcp] = Array.from(section?.matchAll(/^```\w+\n(.*?)^```/gms) ?? [], ([, code]) => code);
  if (!modelApi || !mcp) throw new Error(`${PAGE} needs two code blocks under the heading '${heading}'.`);
  return { modelApi, mcp };
}
