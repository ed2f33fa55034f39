import type { HoldingRule, RunFacts } from '@toolgate/contracts';
import { argumentsRead, decide, visibility } from '@toolgate/decision';
import type { CatalogTool } from '@toolgate/discovery';
import { JsonError, parseArguments, type Arguments } from '@toolgate/exact-json';
import { checkArguments } from '../content/arguments';
import { shownText } from '../content/clean-definition';
import { paced } from '../content/throttle-cpu';
import type { Caller, Policy } from '../context/caller';
import { subjectOf, type BoundSource } from '../sources/loaded-source';
import type { OpenSource } from '../sources/open-source';
import type { CallRequest, Refusal } from './call';

/** Where a name that the model knows leads. */
export interface Route {
  readonly source: OpenSource;
  readonly tool: string;
}

/** As much as is known of a call when it is refused. */
export interface Attempt {
  readonly policy: Policy;
  readonly facts: RunFacts;
  readonly bound?: BoundSource;
  readonly toolName: string;
  readonly tool?: CatalogTool;
  readonly args?: Arguments;
}

export interface Refused extends Attempt {
  readonly refusal: Refusal;
}

export interface Permitted extends Required<Attempt> {
  readonly refusal?: undefined;
  /** The operator's rules that demand an approver. */
  readonly heldBy: HoldingRule[];
}

/** Look up the name, check what is visible, check the arguments, apply the rules: all under the current policy. */
export async function judgeCall(
  caller: Caller,
  route: Route | undefined,
  request: CallRequest,
  facts: RunFacts,
  argumentBytes: number,
): Promise<Permitted | Refused> {
  const policy = await caller.policy();
  const unknown = request.refusal ?? { reason: 'unknown_tool', message: 'there is no such tool' };
  if (!route) return { policy, facts, toolName: request.name, refusal: unknown };

  const bound = await route.source.under(policy);
  const toolName = route.tool;
  if ('reason' in bound) return { policy, facts, toolName, bound: route.source.bound, refusal: bound };
  const tool = bound.catalog.tools.find(({ name }) => name === toolName);
  if (!tool || request.refusal) return { policy, facts, toolName, bound, tool, refusal: unknown };

  const attempt = { policy, facts, toolName, bound, tool };
  const seen = visibility(policy.snapshot, subjectOf(bound, tool));
  if (!seen.visible) return { ...attempt, refusal: seen };

  return paced(policy.snapshot.tenant, () => {
    const args = readArguments(request.arguments, argumentBytes);
    if ('reason' in args) return { ...attempt, refusal: args };
    const problem = checkArguments(tool.inputSchema, args, argumentsRead(policy.snapshot.rules, bound.label, toolName));
    if (problem !== null) {
      // It quotes the server's schema.
      return { ...attempt, args, refusal: { reason: 'invalid_arguments', message: shownText(problem, bound.target) } };
    }

    return applyRules(caller, { args, ...attempt });
  });
}

function applyRules({ context }: Caller, call: Required<Attempt>): Permitted | Refused {
  const {
    effect,
    reason,
    rule,
    message,
    further = [],
  } = decide(call.policy.snapshot, subjectOf(call.bound, call.tool), {
    args: call.args.value,
    user: context.user,
    call_source: context.callSource,
    metadata: context.metadata,
    run: call.facts,
  });
  if (effect !== 'deny') return { ...call, heldBy: rule === null ? [] : [{ name: rule, message }, ...further] };
  return { ...call, refusal: { reason: reason ?? 'rule', rule, message: message ?? `the rule '${rule}' denies it` } };
}

function readArguments(written: string, maxBytes: number): Arguments | Refusal {
  if (Buffer.byteLength(written) > maxBytes) {
    return { reason: 'arguments_too_large', message: `its arguments are larger than ${maxBytes} bytes` };
  }
  try {
    return parseArguments(written);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return { reason: 'invalid_arguments', message: `the text of its arguments ${error.message}. Send them again` };
  }
}
