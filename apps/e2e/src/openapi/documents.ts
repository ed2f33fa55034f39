import { join } from 'node:path';
import { ROOT, type Toolgate } from '../harness';

/** Where each plane's document is committed, and what it serves. */
export async function servedDocuments({ gateways, policies }: Toolgate): Promise<{ file: string; served: any }[]> {
  return Promise.all(
    Object.entries({ gateway: gateways[0], admin: policies[0] }).map(async ([name, { url }]) => ({
      file: join(ROOT, 'docs/openapi', `${name}.json`),
      served: await (await fetch(`${url}/openapi.json`)).json(),
    })),
  );
}
