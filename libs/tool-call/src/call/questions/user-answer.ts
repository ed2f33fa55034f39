import { invalidField } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { schemaProblems } from '../../content/arguments';
import type { Question } from '../call';

/** MCP's `ElicitResult`. Only a form that was accepted has `content`. */
export type UserAnswer = { action: 'accept' | 'decline' | 'cancel'; content?: JsonObject };

export const CANCELLED: UserAnswer = { action: 'cancel' };

/** The answer as the source is sent it: a field that was left out has the form's default. `param` names it in an error. */
export function readUserAnswer(question: Question, given: Json | undefined, param: string): UserAnswer {
  const { action, content } = isJsonObject(given) ? given : {};
  if (action !== 'accept' && action !== 'decline' && action !== 'cancel') {
    throw invalidField(`${param}action`, "must be 'accept', 'decline' or 'cancel'");
  }
  if (action !== 'accept' || question.mode === 'url') return { action };
  const filled = content ?? {};
  if (!isJsonObject(filled)) throw invalidField(`${param}content`, 'must be an object');

  const { properties } = question.requestedSchema;
  const defaults = Object.entries(isJsonObject(properties) ? properties : {}).map(
    ([name, field]) => [name, isJsonObject(field) ? field.default : undefined] as const,
  );
  const fields = [...defaults, ...Object.entries(filled)].filter(([, value]) => value !== undefined && value !== null);
  return { action, content: Object.fromEntries(fields) };
}

/** How an answer does not fit its form, or null. */
export function formProblems(question: Question, { content }: UserAnswer): string | null {
  return content && question.mode === 'form' ? schemaProblems(question.requestedSchema, content, 'the content') : null;
}
