import { describeWithServices } from '@toolgate/testing';
import { startCluster } from './cluster';
import type { Settings } from './command';
import { startEmbedded } from './embedded';
import type { Toolgate } from './toolgate';

type Mode = 'embedded' | 'clustered';

const START_TIMEOUT_MS = 120_000;

/**
 * Runs a suite once embedded and once on a cluster of two gateways. `toolgate` is filled in before the first test.
 * Its tests share it, so each makes a tenant of its own.
 */
export function describeInBothModes(
  name: string,
  suite: (toolgate: Toolgate, mode: Mode) => void,
  env: Settings = {},
): void {
  const on = (mode: Mode, start: (options: { env: Settings }) => Promise<Toolgate>) => () => {
    const toolgate = {} as Toolgate;
    beforeAll(async () => void Object.assign(toolgate, await start({ env })), START_TIMEOUT_MS);
    afterAll(() => toolgate.stop?.());
    suite(toolgate, mode);
  };
  describe(`${name}, embedded`, on('embedded', startEmbedded));
  describeWithServices(`${name}, clustered`, on('clustered', startCluster));
}
