import type { Finding } from '../../changes/review';
import type { KnownTool } from '../catalog/known-tool';
import { runChecks, type Check } from './checks';
import { KnownSources } from './known-sources';
import { listEach } from './list-each';

/** Null if the source's tools are not known. `afresh` asks the server even if they are remembered. */
export type ListTools = (label: string, afresh: boolean) => Promise<KnownTool[] | null>;

/** Runs the checks against the sources with these labels, and lists only the sources that they need. */
export async function findProblems(checks: readonly Check[], labels: string[], list: ListTools): Promise<Finding[]> {
  const listed = new Map<string, KnownTool[]>();
  const run = (): [(Check & Finding)[], Set<string>] => {
    const known = new KnownSources(labels, listed);
    return [runChecks(checks, known), known.asked];
  };
  const load = (wanted: Iterable<string>, afresh: boolean): Promise<void> =>
    listEach(wanted, async (label) => {
      const tools = await list(label, afresh);
      if (tools) listed.set(label, tools);
    });

  // With nothing listed, a run shows whose tools are needed.
  const [, needed] = run();
  await load(needed, false);
  const [findings] = run();
  if (findings.length === 0) return findings;

  // What is remembered may lack a tool that a server has just added.
  const doubted = new KnownSources(labels, listed);
  runChecks(findings, doubted);
  await load(
    [...doubted.asked].filter((label) => listed.has(label)),
    true,
  );
  return run()[0];
}
