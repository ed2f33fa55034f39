import type { Charge, Rule, RunFacts } from '@toolgate/contracts';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { Evaluation } from './condition/evaluation';
import { Timestamp } from './condition/values';
import { readsRun } from './rule-program';

export interface RuleTarget {
  readonly label: string;
  readonly tool: { readonly name: string; readonly annotations: JsonObject };
  /** The key's name. */
  readonly key: string;
}

export interface Facts {
  readonly args: JsonObject;
  readonly user: string | null;
  /** Absent unless the user is verified. `groups` is null if they are not known, and reading them then fails. */
  readonly identity?: { readonly groups: readonly string[] | null; readonly claims: JsonObject };
  readonly call_source: string;
  readonly metadata: Readonly<Record<string, string>>;
  readonly run: RunFacts;
  /** When the call is decided, in milliseconds since 1970. Rules see it as `now`. */
  readonly time: number;
  /** Set for a logged call whose payload is erased. A rule then fails to read what was in that. */
  readonly erased?: boolean;
  /** Answers `trusted(value)`, which fails to evaluate without it, or if it gives undefined. */
  readonly trusted?: (value: Json) => boolean | undefined;
  /** The sum of the earlier calls in the window of a charge. Without it, every window is empty. */
  readonly used?: (charge: Charge) => string;
}

const NOT_VERIFIED = { verified: false, groups: [], claims: {} };

/** The variables that `rules` see, with a whole budget of steps. */
export function evaluationOf(rules: readonly Rule[], { label, tool, key }: RuleTarget, facts: Facts): Evaluation {
  const { args, user, identity, call_source, metadata, run, time, trusted } = facts;
  const variables = {
    tool: { source: label, name: tool.name, annotations: tool.annotations },
    key: { name: key },
    args,
    user,
    identity: identity
      ? { verified: true, groups: identity.groups ?? undefined, claims: identity.claims }
      : NOT_VERIFIED,
    call_source,
    metadata,
    run: run.earlier && readsRun(rules) ? withEarlierCalls(run) : run,
    get now(): Timestamp {
      return new Timestamp(BigInt(time) * 1_000_000n);
    },
  };
  if (!facts.erased) return new Evaluation(variables, trusted);
  return new Evaluation({
    tool: { source: label, name: tool.name },
    key: variables.key,
    call_source,
    now: variables.now,
  });
}

function withEarlierCalls({ called, earlier = [], tainted }: RunFacts): RunFacts {
  return { called: earlier.flatMap(({ tool, count }) => Array<string>(count).fill(tool)).concat(called), tainted };
}
