import type { Turn } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';

const VERSION = 'tgs1.';

/** The message that asks a model for the summary. */
export const SUMMARY_REQUEST: JsonObject = {
  type: 'message',
  role: 'user',
  content:
    'Write a summary of this conversation, which will replace everything but my own messages. Keep the goal, ' +
    'decisions, what each tool call did and returned that still matters, exact names, ids and paths, and what ' +
    'remains to be done. Answer with the summary alone, and call no tool.',
};

const GO_ON = 'That was your summary of the work so far. Go on from there, and repeat nothing that it says is done.';

/** A compaction item's `encrypted_content`. It is the model's own text and grants nothing, so it is only encoded. */
export function writeSummary(text: string): string {
  return VERSION + Buffer.from(text).toString('base64url');
}

export function isSummary(content: string): boolean {
  return content.startsWith(VERSION);
}

/**
 * Undefined for content that is not the gateway's. The summary stays the model's word, and never becomes the user's,
 * since it may repeat an untrusted result.
 */
export function summaryTurns(content: string): Turn[] | undefined {
  if (!isSummary(content)) return undefined;
  const text = Buffer.from(content.slice(VERSION.length), 'base64url').toString();
  return [
    { role: 'assistant', parts: [{ type: 'text', text }] },
    { role: 'user', parts: [{ type: 'text', text: GO_ON }] },
  ];
}
