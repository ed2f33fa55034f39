import { describeWithServices } from '@toolgate/testing';
import { startCluster } from './cluster';
import type { Settings } from './command';
import { startEmbedded } from './embedded';
import type { Toolgate } from './toolgate';

const START_TIMEOUT_MS = 120_000;

/** `toolgate` is filled in before the first test. The tests share it, so each makes a tenant of its own. */
type Suite = (toolgate: Toolgate) => void;

export function describeEmbedded(name: string, suite: Suite, env: Settings = {}): void {
  describe(
    `${name}, embedded`,
    on(() => startEmbedded({ env }), suite),
  );
}

/** On a cluster of two gateways. */
export function describeClustered(name: string, suite: Suite, env: Settings = {}): void {
  describeWithServices(
    `${name}, clustered`,
    on(() => startCluster({ env }), suite),
  );
}

export function describeInBothModes(name: string, suite: Suite, env: Settings = {}): void {
  describeEmbedded(name, suite, env);
  describeClustered(name, suite, env);
}

function on(start: () => Promise<Toolgate>, suite: Suite): () => void {
  return () => {
    const toolgate = {} as Toolgate;
    beforeAll(async () => void Object.assign(toolgate, await start()), START_TIMEOUT_MS);
    afterAll(() => toolgate.stop?.());
    suite(toolgate);
  };
}
