import { describeWithServices, missingServices } from '@toolgate/testing';
import type { Settings } from './command';
import { sharedToolgate, type SharedRequest } from './shared';
import type { Toolgate } from './toolgate';

const START_TIMEOUT_MS = 120_000;

/** `toolgate` is a shared one, filled in before the first test. Each test makes a tenant of its own. */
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
    beforeAll(async () => void Object.assign(toolgate, await sharedToolgate(mode, env)), START_TIMEOUT_MS);
    suite(toolgate);
  };
}
