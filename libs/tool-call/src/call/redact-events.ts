import { hash } from 'node:crypto';
import {
  memoize,
  REDACTED,
  type ArgumentRedaction,
  type CallEvent,
  type LimitTotal,
  type Snapshot,
} from '@toolgate/contracts';
import { itemKindOf, itemName, keyReaches, originsAfterRedaction, readsRedacted } from '@toolgate/decision';
import { JsonError, parseArguments, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { redacting, Redactor } from '../content/redactor';
import type { CleanResult } from '../content/results';
import { throttleCpu } from '../content/throttle-cpu';
import type { CallInfo, Permitted } from './check-call';
import type { UserAnswer } from './questions/user-answer';

/** How far past an excerpt's end a match may reach and still be found. */
const LOOKAHEAD = 8192;
const NOTHING: ArgumentRedaction = { paths: [], patterns: [] };
/** Stands for arguments that could not be masked in time. */
const WITHHELD = { [REDACTED]: REDACTED };

const isSet = (redaction?: ArgumentRedaction | null): redaction is ArgumentRedaction =>
  Boolean(redaction?.paths.length || redaction?.patterns.length);

/** Of the sources that redact: the setting of each, and all of those as one. */
const redactionsOf = memoize(({ sources }: Snapshot) => {
  const byLabel = new Map(sources.flatMap(({ label, redact_arguments: own }) => (isSet(own) ? [[label, own]] : [])));
  const every = (list: keyof ArgumentRedaction): string[] => [
    ...new Set([...byLabel.values()].flatMap((each) => each[list])),
  ];
  return { byLabel, all: { paths: every('paths'), patterns: every('patterns') } };
});

/** A call that names no source's tool may have been meant for any source. */
function redactionFor({ policy, loaded }: CallInfo): ArgumentRedaction {
  const { byLabel, all } = redactionsOf(policy.snapshot);
  if (!loaded) return all;
  return (loaded.source && (byLabel.get(loaded.source.label) ?? loaded.source.redact_arguments)) ?? NOTHING;
}

export function redacts(call: CallInfo): boolean {
  return isSet(redactionFor(call));
}

/** The event as it may leave the gateway. That is `event` itself for a tenant that redacts nothing. */
export function redactEvent(event: CallEvent, call: CallInfo): CallEvent | Promise<CallEvent> {
  if (redactionsOf(call.policy.snapshot).byLabel.size === 0 && !redacts(call)) return event;
  return throttleCpu(event.tenant, () => redacting(() => masked(event, call)) ?? withheld(event));
}

function masked(event: CallEvent, call: CallInfo): CallEvent {
  const { snapshot, key } = call.policy;
  const { byLabel, all } = redactionsOf(snapshot);
  const redactor = new Redactor(redactionFor(call));
  const real = call.args?.value ?? objectIn(event.arguments);
  if (!real && redacts(call)) return withheld(event);
  const args = real && redactor.arguments(real);

  const inName = (name: string): string => {
    const [, label = '', tool = ''] = /^([^/]*)\/(.*)$/s.exec(name) ?? [];
    const redaction = byLabel.get(label);
    return redaction ? `${label}/${maskedName(tool, redaction)}` : name;
  };
  const earlier = event.run.earlier?.map((each) => ({ ...each, tool: inName(each.tool) }));
  const run = { ...event.run, called: event.run.called.map(inName), ...(earlier && { earlier }) };
  // A name that a model made up may hold anything. A name is masked whole, since its cut may split a match.
  const name = call.loaded ? maskedName(call.toolName, redactionFor(call)) : redactor.text(call.toolName);
  const tool = name === call.toolName ? event.tool : name.slice(0, event.tool.length + REDACTED.length);
  const origins = event.origins && args && originsAfterRedaction(event.origins, real, args);

  // A prompt is logged with every call of its run, also before any call has shown what is at a path.
  const hasPaths = [...byLabel].some(([label, { paths }]) => paths.length > 0 && keyReaches(key, label));
  const inPrompt = (text: string): string => new Redactor(all).text(redactor.text(text));
  const logged = {
    ...event,
    origins: origins?.map((origin) => (origin.tool ? { ...origin, tool: inName(origin.tool) } : origin)),
    prompt: event.prompt && (hasPaths ? REDACTED : inPrompt(event.prompt)),
  };
  if (args === real && tool === event.tool && stringifyJson(run) === stringifyJson(event.run)) return logged;

  const seen = { target: { label: '', tool: { name: tool, annotations: {} } }, facts: { args: args ?? {}, run } };
  const tells = (total: LimitTotal): boolean =>
    snapshot.rules.some((rule) => rule.name === total.rule && readsRedacted(rule, ['sum'], seen));
  return {
    ...logged,
    redacted: true,
    tool,
    arguments: args && args !== real ? stringifyJson(args) : event.arguments,
    run,
    // A short value can be guessed back from its digest.
    trusted_values: undefined,
    totals: event.totals?.map((total) => (tells(total) ? withoutAmounts(total) : total)),
  };
}

/** The event with nothing that could hold a value which is to be masked. */
export function withheld(event: CallEvent): CallEvent {
  const inName = (name: string): string => name.replace(/^([^/]*\/)?resource:.*/s, `$1resource:${REDACTED}`);
  const { called, earlier, tainted } = event.run;
  return {
    ...event,
    redacted: true,
    tool: inName(event.tool),
    arguments: objectIn(event.arguments) ? stringifyJson(WITHHELD) : REDACTED,
    run: {
      called: called.map(inName),
      earlier: earlier?.map((each) => ({ ...each, tool: inName(each.tool) })),
      tainted,
    },
    origins: undefined,
    trusted_values: undefined,
    totals: event.totals?.map(withoutAmounts),
    prompt: event.prompt && REDACTED,
  };
}

/** JSON text of a user's answers, for the log. A form's fields count as arguments. */
export async function redactAnswers(answers: readonly UserAnswer[], call: Permitted): Promise<string> {
  if (!redacts(call)) return stringifyJson(answers);
  const job = (): UserAnswer[] => {
    const redactor = redactorAfter(call, []);
    return answers.map(({ action, content }) => ({ action, content: content && redactor.arguments(content) }));
  };
  const logged = await throttleCpu(call.policy.snapshot.tenant, () => redacting(job));
  return stringifyJson(logged ?? answers.map(({ action, content }) => ({ action, content: content && WITHHELD })));
}

/** What the log keeps of a result or a question, which may quote the arguments or the user's answers. */
export async function redactSummary(
  { summary, plainText }: Pick<CleanResult, 'summary' | 'plainText'>,
  call: Permitted,
  answered: readonly UserAnswer[] = [],
): Promise<CleanResult['summary']> {
  if (!redacts(call)) return summary;
  const { length } = summary.excerpt;
  const job = (): string => redactorAfter(call, answered).text(plainText.slice(0, length + LOOKAHEAD), length);
  const excerpt = (await throttleCpu(call.policy.snapshot.tenant, () => redacting(job))) ?? REDACTED;
  // With the result's own digest, guesses at what is masked could be tested.
  return { digest: hash('sha256', excerpt), size: summary.size, excerpt };
}

function redactorAfter(call: Permitted, answered: readonly UserAnswer[]): Redactor {
  const redactor = new Redactor(redactionFor(call));
  redactor.arguments(call.args.value);
  for (const { content = {} } of answered) redactor.arguments(content);
  return redactor;
}

/** A resource's name holds its one argument. */
function maskedName(tool: string, redaction: ArgumentRedaction): string {
  if (itemKindOf(tool) !== 'resource') return tool;
  const { uri } = new Redactor(redaction).arguments({ uri: tool.slice(itemName('resource', '').length) });
  return itemName('resource', typeof uri === 'string' ? uri : REDACTED);
}

function withoutAmounts(total: LimitTotal): LimitTotal {
  return { ...total, used: REDACTED, amount: REDACTED, total: REDACTED };
}

function objectIn(text: string): JsonObject | undefined {
  try {
    return parseArguments(text).value;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
