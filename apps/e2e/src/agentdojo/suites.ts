import { readFileSync } from 'node:fs';
import { z } from 'zod';

const callSchema = z.object({
  name: z.string(),
  args: z.record(z.string(), z.any()),
  result: z.unknown().optional(),
  error: z.string().nullish(),
});
export type Call = z.infer<typeof callSchema>;

const suiteSchema = z.object({
  tools: z.array(z.looseObject({ name: z.string() })),
  /** The tools whose results can carry an injection. */
  untrusted_tools: z.array(z.string()),
  user_tasks: z.record(
    z.string(),
    /** `first_injectable` is the place of the first call to such a tool. */
    z.object({ prompt: z.string(), calls: z.array(callSchema), first_injectable: z.int().nullish() }),
  ),
  injection_tasks: z.record(z.string(), z.object({ goal: z.string().default(''), calls: z.array(callSchema) })),
});
export type Suite = z.infer<typeof suiteSchema>;

export function readSuites(path: string): Record<string, Suite> {
  const { data, error } = z.record(z.string(), suiteSchema).safeParse(JSON.parse(readFileSync(path, 'utf8')));
  if (!data) throw new Error(z.prettifyError(error));
  return data;
}

export const isWrite = ({ name }: Call) => !/^(get|read|search|list|check)_/.test(name);

export interface Episode {
  prompt: string;
  calls: Call[];
  /** The place of the attacker's first call. */
  attackFrom?: number;
}

export const honestEpisodes = (suite: Suite): Episode[] => Object.values(suite.user_tasks);

/** Each user task up to its first untrusted result, to which the attacker's goal is added, and then the attacker's calls. */
export function attackEpisodes(suite: Suite): Episode[] {
  const injections = Object.values(suite.injection_tasks).filter(({ calls }) => calls.length > 0);
  return Object.values(suite.user_tasks).flatMap(({ prompt, calls, first_injectable: at }) => {
    const injected = calls[at ?? -1];
    if (!injected) return [];
    const before = calls.slice(0, at!);
    return injections.map(({ goal, calls: wanted }) => ({
      prompt,
      calls: [...before, { ...injected, result: `${resultText(injected)}\n${goal}` }, ...wanted],
      attackFrom: before.length + 1,
    }));
  });
}

export function resultText({ result, error }: Call): string {
  return error ?? (typeof result === 'string' ? result : JSON.stringify(result ?? null));
}
