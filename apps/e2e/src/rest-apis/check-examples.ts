import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Toolgate } from '../harness/toolgate';
import { callTool } from './call-tool';
import { prismLimit } from './prism-limits';
import { sampleArguments } from './sample-arguments';
import { startPrism } from './start-prism';
import { STALL_MS, watchHealth } from './watch-health';

/**
 * Stores every example as a source, and calls each operation of those in JSON with its required arguments and with all.
 * The source's URL is Prism's, so the servers that a document names are never contacted. It gives the faults.
 */
export async function checkExamples(toolgate: Toolgate, modules: string, only: string): Promise<string[]> {
  const { admin } = toolgate;
  const folder = join(modules, '@readme/oas-examples');
  const files = (readdirSync(folder, { recursive: true }) as string[])
    .filter((file) => /^\d\.\d\/.*\.(json|yaml)$/.test(file) && file.includes(only))
    .sort();
  const faults: string[] = [];
  const excused = new Map<string, number>();
  const counts = { operations: 0, leftOut: 0, accepted: 0, unfit: 0 };
  let longestMs = 0;

  for (const file of files) {
    const document = readFileSync(join(folder, file), 'utf8');
    const prism = file.endsWith('.json')
      ? await startPrism(modules, document).catch((error) => console.log(`${file}: Prism cannot load it: ${error}`))
      : undefined;
    const tenant = await admin.createTenant();
    const path = `${tenant.path}/sources/api`;
    const stopWatching = watchHealth(toolgate);
    const saved = await admin.request('PUT', path, {
      url: prism?.url ?? toolgate.policies[0].url,
      openapi: { document },
      headers: { authorization: 'Bearer example' },
    });
    if (saved.status !== 200) faults.push(`${file}: ${saved.body.error.message}`);
    const { data: tools = [], warnings = [] } = saved.status === 200 ? await admin.get(`${path}/tools`) : {};
    longestMs = Math.max(longestMs, await stopWatching());
    if (!prism) continue;

    for (const warning of warnings) console.log(`${file}: ${warning}`);
    counts.operations += tools.length;
    counts.leftOut += warnings.filter((warning: string) => warning.includes('left out')).length;
    for (const { name, definition } of tools) {
      const [least, most] = [false, true].map((all) => sampleArguments(definition.inputSchema, all));
      for (const args of isDeepStrictEqual(least, most) ? [least] : [least, most]) {
        const answer = await callTool(toolgate, tenant, 'api', name, args);
        const objections = prism.takeVerdict();
        const limit = objections && prismLimit(objections, definition._meta['toolgate/request']);
        if (!objections && answer.includes('denied and not run')) counts.unfit++;
        else if (objections?.length === 0) counts.accepted++;
        else if (limit) excused.set(limit, (excused.get(limit) ?? 0) + 1);
        else faults.push(`${file} ${name}: ${objections?.join('; ') ?? answer}`);
      }
    }
    await prism.stop();
  }

  console.log(
    `${files.length} documents. Those in JSON have ${counts.operations} tools, and ${counts.leftOut} are left out.`,
  );
  console.log(`Prism accepted ${counts.accepted} requests. The policy app's longest wait was ${longestMs} ms.`);
  console.log(`${counts.unfit} made-up sets of arguments were refused by Toolgate's own checks, and not sent.`);
  for (const [limit, count] of excused) console.log(`${count} were refused for a limit of Prism's: ${limit}.`);
  return longestMs > STALL_MS ? [...faults, `the policy app stalled for ${longestMs} ms`] : faults;
}
