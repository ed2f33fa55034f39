import type { RunStore } from '@toolgate/contracts';

export type Input<Name extends keyof RunStore> = Parameters<RunStore[Name]>[0];
export type Output<Name extends keyof RunStore> = Awaited<ReturnType<RunStore[Name]>>;
