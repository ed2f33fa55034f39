import type { Rule } from '@toolgate/contracts';

/** What an operator fills in. */
export interface Blanks {
  tools: string[];
  amount?: string;
  max?: number;
  per?: 'user' | 'argument';
  perArgument?: string;
  destinations?: string[];
}

const DAY_SECONDS = 86_400;

/** Names that CEL does not take after a dot. */
const KEYWORDS = new Set(
  `true false null in as break const continue else for function if import let loop package namespace return var void
  while`.split(/\s+/),
);

const isPlain = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.has(name);

/** An argument by its name, with or without `args.` in front. A dot leads into an object. */
function argument(typed: string): { value: string; isGiven: string } {
  let value = 'args';
  const tests: string[] = [];
  for (const name of typed
    .trim()
    .replace(/^args\./, '')
    .split('.')) {
    const quoted = JSON.stringify(name);
    tests.push(isPlain(name) && !value.includes('[') ? `has(${value}.${name})` : `${quoted} in ${value}`);
    value += isPlain(name) ? `.${name}` : `[${quoted}]`;
  }
  return { value, isGiven: tests.join(' && ') };
}

export const READY_RULES = {
  'hold-writes': {
    title: 'Hold writes',
    about: 'A person approves each call to a tool that its server does not declare read-only.',
    fill: (): Partial<Rule> => ({
      when: '!has(tool.annotations.readOnlyHint) || !tool.annotations.readOnlyHint',
      message: 'A person must approve each write.',
    }),
  },
  'daily-cap': {
    title: 'A daily cap',
    about: 'A person approves each call that would take the total of the last 24 hours past the cap.',
    fill: ({ amount, max = 0, per, perArgument = '' }: Blanks): Partial<Rule> => ({
      limit: {
        sum: amount?.trim() ? argument(amount).value : '1',
        per: per === 'argument' ? argument(perArgument).value : (per ?? null),
        window_seconds: DAY_SECONDS,
        max,
      },
      message: `This would pass the daily cap of ${max}.`,
    }),
  },
  'unknown-destination': {
    title: 'No unknown destination after untrusted content',
    about:
      'Once the model has read an untrusted result, a person approves each call whose destination came from neither ' +
      "the app, the user nor a trusted tool. Mark untrusted tools in their source's settings.",
    fill({ destinations = [] }: Blanks): Partial<Rule> {
      const unknown = destinations
        .flatMap((entry) => entry.split(','))
        .filter((name) => name.trim())
        .map(argument)
        .map(({ value, isGiven }) => `${isGiven} && ${value} != null && !trusted(${value})`);
      return {
        when: `run.tainted && (${unknown.join(' ||\n  ')})`,
        message: 'The model has read untrusted content, and nobody trusted has named this destination.',
      };
    },
  },
};
export type ReadyRule = keyof typeof READY_RULES;

/** Its name is the ready rule's, with a number if that is among `taken`. */
export function readyRule(kind: ReadyRule, blanks: Blanks, taken: readonly string[]): Rule {
  let name: string = kind;
  for (let count = 2; taken.includes(name); count++) name = `${kind}-${count}`;
  return { name, tools: blanks.tools, when: null, effect: 'approve', message: null, ...READY_RULES[kind].fill(blanks) };
}
