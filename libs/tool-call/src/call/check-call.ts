import type { HoldingRule, RunFacts } from '@toolgate/contracts';
import { argumentsRead, CallOrigins, decide, visibility, type Facts, type Verdict } from '@toolgate/decision';
import type { CatalogTool } from '@toolgate/discovery';
import { JsonError, parseArguments, type Arguments } from '@toolgate/exact-json';
import { checkArguments } from '../content/arguments';
import { cleanServerText } from '../content/clean-definition';
import { throttleCpu } from '../content/throttle-cpu';
import type { Caller } from '../context/caller';
import type { Policy } from '../context/principal';
import { subjectOf, type LoadedSource } from '../sources/loaded-source';
import type { OpenSource } from '../sources/open-source';
import { toolsByName } from '../sources/tools-by-name';
import { unsendable } from '../sources/source-driver';
import type { CallRequest, Refusal } from './call';

/** The source and the tool behind a name that the model knows. */
export interface Route {
  readonly source: OpenSource;
  readonly tool: string;
  /** What stands for a resource or a prompt, which no catalog holds. */
  readonly item?: CatalogTool;
}

/** What the checks have found out about a call. A refused call has only the fields found before its refusal. */
export interface CallInfo {
  readonly policy: Policy;
  readonly facts: RunFacts;
  readonly loaded?: LoadedSource;
  readonly toolName: string;
  readonly tool?: CatalogTool;
  readonly args?: Arguments;
  readonly origins?: CallOrigins;
  readonly judged?: Judged;
}

/** What the rules made of a call beside their decision, and the time that they saw as `now`. */
export interface Judged extends Pick<Verdict, 'monitored' | 'charges' | 'totals'> {
  readonly time: number;
}

export interface Refused extends CallInfo {
  readonly refusal: Refusal;
}

export interface Permitted extends Required<CallInfo> {
  readonly refusal?: undefined;
  /** The operator's rules that demand an approver. */
  readonly heldBy: HoldingRule[];
}

/**
 * Looks up the name, checks that the tool is visible, checks the arguments and applies the rules, all under the current
 * policy. It records nothing.
 */
export async function checkCall(
  caller: Caller,
  route: Route | undefined,
  request: CallRequest,
  facts: RunFacts,
  argumentBytes: number,
): Promise<Permitted | Refused> {
  const policy = await caller.policy();
  const unknown = request.refusal ?? { reason: 'unknown_tool', message: 'there is no such tool' };
  if (!route) return { policy, facts, toolName: request.name, refusal: unknown };

  const loaded = await route.source.loadedUnder(policy);
  const toolName = route.tool;
  if ('reason' in loaded) return { policy, facts, toolName, loaded: route.source.loaded, refusal: loaded };
  const tool = route.item ?? toolsByName(loaded.catalog).get(toolName);
  if (!tool || request.refusal) return { policy, facts, toolName, loaded, tool, refusal: unknown };

  const info = { policy, facts, toolName, loaded, tool };
  const seen = visibility(policy.snapshot, subjectOf(loaded, tool));
  if (!seen.visible) return { ...info, refusal: seen };

  const origins = new CallOrigins(await caller.transcript(policy));
  return throttleCpu(policy.snapshot.tenant, () => {
    const args = readArguments(request.arguments, argumentBytes);
    if ('reason' in args) return { ...info, refusal: args };
    const problem =
      checkArguments(tool.inputSchema, args, argumentsRead(policy.snapshot.rules, loaded.label, toolName)) ??
      unsendable(loaded, tool, args);
    if (problem !== null) {
      // The problem quotes the server's schema, so it is cleaned like any text of the server's.
      return {
        ...info,
        args,
        refusal: { reason: 'invalid_arguments', message: cleanServerText(problem, loaded.target) },
      };
    }

    return applyRules(caller, { args, origins, ...info }, { time: Date.now() });
  });
}

export function applyRules(
  { context }: Caller,
  checked: Required<Omit<CallInfo, 'judged'>>,
  moment: Pick<Facts, 'time' | 'used'>,
): Permitted | Refused {
  const { policy, loaded, tool } = checked;
  const { effect, reason, rule, message, holding, ...found } = decide(policy.snapshot, subjectOf(loaded, tool), {
    args: checked.args.value,
    user: context.user,
    identity: policy.identity,
    call_source: context.callSource,
    metadata: context.metadata,
    run: checked.facts,
    trusted: checked.origins.trusted,
    ...moment,
  });
  const call = { ...checked, judged: { ...found, time: moment.time } };
  if (effect === 'hold' && onlyAsksAbout(call.tool)) {
    return {
      ...call,
      refusal: { reason: 'rule', rule, message: `the rule '${rule}' demands an approval for each read` },
    };
  }
  if (effect !== 'deny') return { ...call, heldBy: holding };
  return { ...call, refusal: { reason: reason ?? 'rule', rule, message: message ?? `the rule '${rule}' denies it` } };
}

/** Whether it completes an argument or subscribes. That is never held for an approval, and is not in `run.called`. */
export function onlyAsksAbout({ request }: CatalogTool): boolean {
  return request !== undefined && request.name === undefined;
}

export function readArguments(written: string, maxBytes: number): Arguments | Refusal {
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
