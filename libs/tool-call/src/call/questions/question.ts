import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import {
  capabilitiesFor,
  declaredElicitation,
  modeOf,
  secretsOf,
  type Elicitation,
  type McpFailure,
} from '@toolgate/mcp-transport';
import { z } from 'zod';
import { cleanResult, type CleanResult } from '../../content/results';
import type { LoadedSource } from '../../sources/loaded-source';
import type { Question } from '../call';
import type { Answer } from '../dispatch-call';

const MAX_QUESTIONS = 20;
const URL_ELICITATION_REQUIRED = -32042;

/** What a source wants to know before it goes on, as it wrote it. */
export interface Asked {
  /** The params of each `elicitation/create`, by the source's key. */
  readonly requests: JsonObject;
  /**
   * How the call goes on. `reply`: it is still open. `continue`: by a request with the answers and `state`. `repeat`:
   * the source has turned it away until the user has visited a page.
   */
  readonly by: 'reply' | 'continue' | 'repeat';
  readonly state?: string;
}

const object = z.custom<JsonObject>((value) => typeof value === 'object' && value !== null && !Array.isArray(value));
const common = { key: z.string(), message: z.string() };
const questionsSchema = z
  .array(
    z.union([
      z.object({ ...common, mode: z.literal('form'), requestedSchema: object }),
      z.object({ ...common, mode: z.literal('url'), url: z.url({ protocol: /^https?$/ }) }),
    ]),
  )
  .refine((questions) => new Set(questions.map(({ key }) => key)).size === questions.length);

/** The questions that came in place of a call's result, if any did. */
export function askedIn({ result, failure }: Answer, modes: Elicitation): Asked | undefined {
  const { resultType, inputRequests, requestState } = result;
  if (resultType === 'input_required' && isJsonObject(inputRequests)) {
    const requests = Object.entries(inputRequests).map(([key, each]) => [key, isJsonObject(each) ? each.params : null]);
    const state = typeof requestState === 'string' ? requestState : undefined;
    return { requests: Object.fromEntries(requests) as JsonObject, by: 'continue', state };
  }
  const pages = failure?.code === URL_ELICITATION_REQUIRED && failure.data?.elicitations;
  if (!Array.isArray(pages) || pages.length === 0 || !modes.includes('url')) return undefined;
  return { requests: Object.fromEntries(pages.map((page, at) => [`page_${at + 1}`, page])), by: 'repeat' };
}

/**
 * The questions as a person may be shown them, cleaned like a result. Undefined if one is malformed or of a mode that
 * the caller does not take, or if they are too long: a form that was cut would not be the source's.
 */
export function cleanQuestions(
  { requests }: Asked,
  { source, target, request }: LoadedSource,
  modes: Elicitation,
  maxChars: number,
): (Pick<CleanResult, 'summary' | 'plainText' | 'flags'> & { questions: Question[] }) | undefined {
  const entries = Object.entries(requests);
  if (entries.length > MAX_QUESTIONS || entries.some(([, params]) => !modes.includes(modeOf(params)))) return undefined;
  const written = entries.map(([key, params]) => {
    const { message, requestedSchema, url } = isJsonObject(params) ? params : {};
    return modeOf(params) === 'url' ? { message, url, key } : { message, requestedSchema, key };
  });
  const cleaning = { secrets: secretsOf(target), redact: source?.redact ?? [], maxChars, maxFileBytes: 0 };
  const clean = cleanResult({ structuredContent: written }, { ...cleaning, untrusted: false, label: request.label });
  const cleaned = clean.toMcp().structuredContent;
  if (!Array.isArray(cleaned)) return undefined;
  const withModes = cleaned.map((each, at) => ({ ...(each as JsonObject), mode: modeOf(entries[at]?.[1]) }));
  const { data: questions } = questionsSchema.safeParse(withModes);
  return questions && { questions, summary: clean.summary, plainText: clean.plainText, flags: clean.flags };
}

/** The client capabilities that a failure says are lacking, with none of the server's own words. */
export function missingCapabilities(failure: McpFailure | undefined): JsonObject | undefined {
  const required = failure?.data?.requiredCapabilities;
  if (!isJsonObject(required)) return undefined;
  const others = ['sampling', 'roots'].filter((name) => name in required).map((name) => [name, {}]);
  return { ...capabilitiesFor(declaredElicitation(required)), ...(Object.fromEntries(others) as JsonObject) };
}
