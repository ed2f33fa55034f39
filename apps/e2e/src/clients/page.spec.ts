import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeEmbedded, ROOT, runProgram } from '../harness';
import { openScene } from '../harness/scene';
import { answering, DEPOT_TOOLS, FOUND, telling, using } from './depot.fixture';
import { CLIENTS, NODE_FLAGS } from './host.fixture';

const page = readFileSync(join(ROOT, 'docs/clients.md'), 'utf8');
const sections = page
  .split(/^## /m)
  .map((text) => ({
    title: text.split('\n')[0],
    blocks: [...text.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code),
  }))
  .filter(({ blocks }) => blocks.length > 0);

describeEmbedded('docs/clients.md', (toolgate) => {
  it.each(sections)('runs the examples under $title', async ({ blocks }) => {
    const code = blocks.join('\n');
    const { tenant, server } = await openScene(toolgate, {
      server: { tools: DEPOT_TOOLS },
      key: code.includes('serverUrl') ? {} : { attach: ['depot'] },
      script: (request) => (request.round === 0 ? { calls: using('find', request).calls } : answering(request)),
    });
    const local = code
      .replaceAll('http://127.0.0.1:8080', toolgate.gateways[0].url)
      .replaceAll('https://desk.example.com/mcp', server.url);
    const command = [process.execPath, ...NODE_FLAGS, '--input-type=module', '--eval', local];
    const env = { TOOLGATE_KEY: tenant.key, LANGSMITH_TRACING: 'false', LANGCHAIN_TRACING_V2: 'false' };
    expect(await runProgram(command, { cwd: CLIENTS, env })).toMatchObject({
      code: 0,
      stdout: `${telling(FOUND)}\n`.repeat(blocks.length),
    });
    expect(server.calls).toHaveLength(blocks.length);
  });

  it('gives the versions that the suite runs', () => {
    const { devDependencies } = JSON.parse(readFileSync(join(CLIENTS, 'package.json'), 'utf8'));
    const stated = Object.fromEntries(
      Array.from(page.matchAll(/`([@\w/-]+)` (\d+\.\d+\.\d+)/g), ([, ...pair]) => pair),
    );
    const { zod, '@langchain/core': core, '@langchain/langgraph': graph, ...clients } = devDependencies;
    expect(stated).toEqual(clients);
  });
});
