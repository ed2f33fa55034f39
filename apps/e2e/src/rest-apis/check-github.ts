import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Toolgate } from '../harness/toolgate';
import { callTool } from './call-tool';
import { STALL_MS, watchHealth } from './watch-health';

const OPERATIONS = 1234;
const WARM_CALLS = 50;

/** Makes GitHub's whole document one source, by URL and inline, in front of a stand-in API. It gives the faults. */
export async function checkGitHub(toolgate: Toolgate, modules: string): Promise<string[]> {
  const text = readFileSync(join(modules, '@octokit/openapi/generated/api.github.com.json'), 'utf8');
  const server = createServer(({ method, url }, response) =>
    response.end(url === '/openapi' ? text : `${method} ${url}`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const faults: string[] = [];

  for (const [way, openapi] of Object.entries({
    URL: { url: `${url}/openapi` },
    inline: { document: JSON.parse(text) },
  })) {
    const tenant = await toolgate.admin.createTenant();
    const path = `${tenant.path}/sources/github`;
    const call = () => callTool(toolgate, tenant, 'github', 'issues_get', { owner: 'a', repo: 'b', issue_number: 7 });
    const body = JSON.stringify({ url, openapi });
    const headers = { authorization: `Bearer ${toolgate.admin.token}` };
    const stopWatching = watchHealth(toolgate);
    const [, saveMs] = await timed(() =>
      fetch(`${toolgate.admin.url}/admin/v1${path}`, { method: 'PUT', headers, body }),
    );
    const [answer, firstMs] = await timed(call);
    const [, warmMs] = await timed(async () => {
      for (let turn = 0; turn < WARM_CALLS; turn++) await call();
    });
    const { tools, warnings } = await toolgate.admin.post(`${path}/check`);
    const longestMs = await stopWatching();
    console.log(
      `GitHub, ${way}: ${tools} tools. Saved in ${saveMs} ms, first call in ${firstMs} ms, later ones in ` +
        `${warmMs / WARM_CALLS} ms. The policy app's longest wait was ${longestMs} ms.`,
    );
    if (tools !== OPERATIONS) faults.push(`GitHub, ${way}: ${tools} tools. ${warnings.join(' ')}`);
    if (answer !== 'GET /repos/a/b/issues/7') faults.push(`GitHub, ${way}: the call gave ${answer}`);
    if (longestMs > STALL_MS) faults.push(`GitHub, ${way}: the policy app stalled for ${longestMs} ms`);
  }
  server.close();
  return faults;
}

async function timed<T>(work: () => Promise<T>): Promise<[T, number]> {
  const started = performance.now();
  return [await work(), Math.round(performance.now() - started)];
}
