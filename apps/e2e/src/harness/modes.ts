import { describeWithServices, missingServices } from '@toolgate/testing';
import { startCluster } from './cluster';
import type { Settings } from './command';
import { startEmbedded } from './embedded';
import { sharedToolgate, SMALL_LIMITS, type SharedRequest } from './shared';
import type { Toolgate } from './toolgate';

const START_TIMEOUT_MS = 120_000;

/** `toolgate` is filled in before the first test. It may be a shared one, so each test makes a tenant of its own. */
type Suite = (toolgate: Toolgate) => void;

export function describeEmbedded(name: string, suite: Suite, env: Settings = {}): void {
  describe(`${name}, embedded`, on({ mode: 'embedded', env }, suite));
}

/** On a cluster of two gateways. */
export function describeClustered(name: string, suite: Suite, env: Settings = {}): void {
  describeWithServices(`${name}, clustered`, on({ mode: 'clustered', env }, suite));
}

/** Runs on a cluster, where more can go wrong. It also runs embedded with BOTH_MODES, or if there can be no cluster. */
export function describeInBothModes(name: string, suite: Suite, env: Settings = {}): void {
  if (process.env.BOTH_MODES || missingServices().length > 0) describeEmbedded(name, suite, env);
  describeClustered(name, suite, env);
}

function on({ mode, env }: SharedRequest, suite: Suite): () => void {
  return () => {
    const toolgate = {} as Toolgate;
    // A shared one runs until all suites have ended, and polls its database even while it is idle.
    const isShared = Object.keys(env).length === 0 || env === SMALL_LIMITS;
    const start = mode === 'embedded' ? startEmbedded : startCluster;
    const open = () => (isShared ? sharedToolgate(mode, env) : start({ env }));
    beforeAll(async () => void Object.assign(toolgate, await open()), START_TIMEOUT_MS);
    suite(toolgate);
    if (!isShared) afterAll(() => toolgate.stop?.());
  };
}
