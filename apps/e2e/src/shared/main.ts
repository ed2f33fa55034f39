// Holds the servers that a test run shares. It tells its parent how to reach them, and ends when its parent lets go.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { findPostgresFolder, seedDataFolder, startOwnPostgres, temporaryFolder } from '@toolgate/testing';
import { KEPT_BUSY, startCluster, startEmbedded, type Toolgate } from '../harness';
import type { SharedAddresses, SharedRequest } from '../harness/shared';

// The first call makes the template that later ones copy. Without this, several workers would each make one.
const scratch = temporaryFolder('template');
const seeded = seedDataFolder(scratch.path).then(scratch.remove);

const postgres = process.env.TEST_DATABASE_URL || !findPostgresFolder() ? undefined : await startOwnPostgres();
if (postgres) process.env.TEST_DATABASE_URL = postgres.url;

/** By request. Each starts when a suite first asks for it. */
const toolgates = new Map<string, Promise<Toolgate>>();

async function addressesOf(request: SharedRequest): Promise<SharedAddresses> {
  const key = JSON.stringify(request);
  const start = request.mode === 'embedded' ? startEmbedded : startCluster;
  if (!toolgates.has(key)) toolgates.set(key, start({ env: { ...KEPT_BUSY, ...request.env } }));
  const { gateways, policies, admin } = await toolgates.get(key)!;
  return { gateways: gateways.map(({ url }) => url), policy: policies[0].url, adminToken: admin.token };
}

const server = createServer((request, response) => {
  json(request)
    .then((body) => addressesOf(body as SharedRequest))
    .then(
      (addresses) => response.end(JSON.stringify(addresses)),
      (error: unknown) => response.writeHead(500).end(String(error)),
    );
});
await seeded;
await once(server.listen(0, '127.0.0.1'), 'listening');
process.send!({
  TEST_SHARED_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  ...(postgres && { TEST_DATABASE_URL: postgres.url }),
});

await once(process, 'disconnect');
await Promise.allSettled([...toolgates.values()].map(async (toolgate) => (await toolgate).stop()));
await postgres?.stop();
process.exit();
