import { randomBytes } from 'node:crypto';
import { freePort } from '@toolgate/testing';
import { startCluster, startEmbedded, type Settings } from '../../harness';
import type { Report } from '../report';
import { serveUpstream, usualShape } from '../serve-upstream';
import { upstreamOn } from '../systems';
import { costBySize } from './cost-by-size';
import { flatMemory } from './flat-memory';
import { largeLog } from './large-log';
import { limitCost } from './limit-cost';
import { manyTenants } from './many-tenants';
import { openStreams } from './open-streams';
import type { ScaleCheck } from './stage';
import { trustedCost } from './trusted-cost';

export const scaleChecks = {
  streams: openStreams,
  memory: flatMemory,
  size: costBySize,
  tenants: manyTenants,
  log: largeLog,
  limit: limitCost,
  trusted: trustedCost,
} satisfies Record<string, ScaleCheck>;

export const scaleModes = {
  embedded: (env: Settings) => startEmbedded({ env }),
  clustered: (env: Settings) => startCluster({ env, gateways: 1, ownServices: true, fsync: true }),
};

export interface ScaleOptions {
  names: (keyof typeof scaleChecks)[];
  modes: (keyof typeof scaleModes)[];
  /** Of the full sizes. */
  share: number;
}

/** Runs each check on a new Toolgate. */
export async function runScale({ names, modes, share }: ScaleOptions, report: Report): Promise<void> {
  const sized = (full: number) => Math.ceil(full * share);
  const internalToken = randomBytes(32).toString('hex');

  for (const mode of modes) {
    for (const name of names) {
      console.log(`\n${name}, ${mode}${share === 1 ? '' : `, at ${share} of full size`}`);
      const ports = [await freePort(), await freePort()] as const;
      const shape = usualShape();
      const stopMocks = await serveUpstream(ports, shape);
      const toolgate = await scaleModes[mode]({ TOOLGATE_INTERNAL_TOKEN: internalToken });
      try {
        await scaleChecks[name]({ toolgate, internalToken, upstream: upstreamOn(ports), shape, sized, report });
      } finally {
        await toolgate.stop();
        stopMocks();
      }
    }
  }
}
