import { importCases } from '@toolgate/testing';
import { closeSharedPolicies } from './policy.fixture';

// Jest loads modules anew for each spec, which takes seconds for this app. So all that start it are run from here.
for (const [name, cases] of await importCases<{ default(): void }>(new URL('..', import.meta.url))) {
  describe(name, cases.default);
}
afterAll(closeSharedPolicies);
