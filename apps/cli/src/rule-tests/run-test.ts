import type { Passage, Rule, RuleTest, SourceInput, TestCall } from '@toolgate/contracts';
import {
  allowedItems,
  allowsItem,
  CallOrigins,
  ITEM_HINTS,
  itemKindOf,
  matchesAnyPattern,
  matchRules,
  MemoryTotals,
  type Verdict,
} from '@toolgate/decision';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';

export type TestedSource = Pick<
  SourceInput,
  'allowed_tools' | 'denied_tools' | 'allowed_resources' | 'allowed_prompts' | 'pin' | 'untrusted' | 'untrusted_tools'
>;

export interface TestedPolicy {
  readonly rules: readonly Rule[];
  /** Null for an inline server. */
  sourceOf(label: string): TestedSource | null;
}

export interface Failure {
  /** The place in `calls`, if the test has that. */
  readonly call?: number;
  readonly message: string;
}

type Decided = Pick<Verdict, 'effect' | 'rule' | 'message' | 'holding' | 'monitored' | 'charges'>;

/** Plays a test's calls in a conversation of their own, with every limit at zero, up to the first that fails. */
export function runTest(policy: TestedPolicy, { calls, ...test }: RuleTest): Failure | null {
  const conversation = new TestConversation(policy);
  if (calls) conversation.begin(test);
  for (const [index, call] of (calls ?? [test as TestCall]).entries()) {
    const { repeat = 1 } = call;
    conversation.begin(call);
    for (let count = 1; count <= repeat; count++) {
      const problem = problemWith(conversation.make(call), call);
      const which = repeat > 1 ? `${call.tool}, repeat ${count}` : call.tool;
      if (problem) return { call: calls && index, message: `${which}: ${problem}` };
    }
  }
  return null;
}

function problemWith({ effect, rule, message, holding, monitored }: Decided, call: TestCall): string | null {
  const got = [effect, rule !== null && ` by the rule '${rule}'`, message && `: ${message}`].filter(Boolean).join('');
  if (effect !== call.expect) return `expected ${call.expect}, got ${got}`;
  if (call.rule !== undefined && call.rule !== rule && !holding.some(({ name }) => name === call.rule)) {
    return `expected ${call.expect} by the rule '${call.rule}', got ${got}`;
  }
  const [wanted, found] = [call.monitored, monitored].map((names) => `[${names?.toSorted().join(', ')}]`);
  return call.monitored && wanted !== found ? `expected monitored ${wanted}, got ${found}` : null;
}

/** What rules remember from one call of a test to the next. */
class TestConversation {
  private readonly totals = new MemoryTotals();
  private readonly passages: Passage[] = [];
  private readonly run = { called: [] as string[], tainted: false };
  private caller: Partial<TestCall> = {};
  private time = Date.now();

  constructor(private readonly policy: TestedPolicy) {}

  begin(situation: Partial<TestCall>): void {
    const { system, prompt, time, user } = situation;
    // Another user does not inherit the token of the one before.
    this.caller = { ...this.caller, ...(user !== undefined && { groups: undefined, claims: undefined }), ...situation };
    if (time !== undefined) this.time = Date.parse(time);
    if (system !== undefined) this.passages.push({ kind: 'system', text: system });
    if (prompt !== undefined) this.passages.push({ kind: 'user', text: prompt });
  }

  make(call: TestCall): Decided {
    this.time += Math.round((call.after_seconds ?? 0) * 1000);
    const slash = call.tool.indexOf('/');
    const [label, name] = [call.tool.slice(0, slash), call.tool.slice(slash + 1)];
    const source = this.policy.sourceOf(label);
    const hidden = source && whyHidden(source, name);
    if (hidden) return { effect: 'deny', rule: null, message: hidden, holding: [], monitored: [], charges: [] };

    const { user = null, groups, claims, key = 'test', call_source = 'chat-completions', metadata = {} } = this.caller;
    const args = (call.args ?? {}) as JsonObject;
    const annotations = itemKindOf(name) ? ITEM_HINTS : (((source && call.annotations) ?? {}) as JsonObject);
    const verdict = matchRules(
      this.policy.rules,
      { label, tool: { name, annotations }, key },
      {
        args,
        user,
        identity: (groups ?? claims) && { groups: groups ?? [], claims: (claims ?? {}) as JsonObject },
        call_source,
        metadata,
        run: this.run,
        time: this.time,
        trusted: new CallOrigins(() => this.passages).trusted,
        used: this.totals.usedAt(this.time),
      },
    );
    if (verdict.effect === 'allow' || (verdict.effect === 'hold' && call.approved)) {
      this.totals.add(verdict.charges, this.time);
      this.remember(call, !source || isUntrusted(source, name));
    }
    return verdict;
  }

  private remember({ tool, args = {}, result = '' }: TestCall, untrusted: boolean): void {
    this.run.called.push(tool);
    this.run.tainted ||= untrusted;
    const text = typeof result === 'string' ? result : stringifyJson(result);
    this.passages.push({ kind: 'sent', text: stringifyJson(args) }, { kind: untrusted ? 'untrusted' : 'result', text });
  }
}

function isUntrusted({ untrusted, untrusted_tools }: TestedSource, name: string): boolean {
  return untrusted || (itemKindOf(name) ? untrusted_tools.length > 0 : matchesAnyPattern(untrusted_tools, name));
}

function whyHidden(source: TestedSource, tool: string): string | null {
  const kind = itemKindOf(tool);
  if (kind)
    return allowsItem(allowedItems(source, kind), tool) ? null : `it is not among its source's allowed_${kind}s`;
  const { allowed_tools, denied_tools } = source;
  if (matchesAnyPattern(denied_tools, tool)) return "it is among its source's denied_tools";
  return allowed_tools && !matchesAnyPattern(allowed_tools, tool) ? "it is not among its source's allowed_tools" : null;
}
