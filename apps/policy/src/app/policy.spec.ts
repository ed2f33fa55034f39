import { importCases } from '@toolgate/testing';
import { closeSharedPolicies } from './policy.fixture';

/** These leave tens of megabytes in the shared databases. They run last, since other cases read every table. */
const BULKY = ['audit/calls/calls', 'audit/export/chain', 'runs/approvals/approvals'];

// All cases that start this app are run from here, so that they can share it.
const topics = await importCases<{ default(): void }>(new URL('..', import.meta.url));
for (const [name, cases] of topics.sort(([a], [b]) => BULKY.indexOf(a) - BULKY.indexOf(b))) {
  describe(name, cases.default);
}
afterAll(closeSharedPolicies);
