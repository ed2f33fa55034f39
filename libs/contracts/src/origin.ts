import { z } from 'zod';

/**
 * One text of a conversation. `system` and `user` are the app's messages. `result` and `untrusted` are the results of a
 * source's tool, and `function` that of a tool which the app runs itself. `sent` is the JSON of a call's arguments.
 */
export const passageSchema = z.object({
  kind: z.enum(['system', 'user', 'result', 'untrusted', 'function', 'sent']),
  text: z.string(),
  /** Of a result: `label/tool`, or the function's name. */
  tool: z.string().optional(),
});
export type Passage = z.infer<typeof passageSchema>;

/** Where one string or number of a call's arguments came from. */
export const originSchema = z.object({
  /** Such as `to[0]` or `payee.iban`. */
  path: z.string(),
  /** `echo`: a trusted result has it, but the model had sent it to a tool before. `none`: no text has it. */
  from: z.enum(['system', 'user', 'result', 'untrusted', 'function', 'echo', 'none']),
  tool: z.string().optional(),
});
export type Origin = z.infer<typeof originSchema>;

export function isTrustedOrigin({ from }: Pick<Origin, 'from'>): boolean {
  return from === 'system' || from === 'user' || from === 'result';
}

/** For an approver. It follows the argument's name. */
export function describeOrigin({ from, tool = 'a tool' }: Origin): string {
  switch (from) {
    case 'system':
      return "is in the app's instructions";
    case 'user':
      return "is in the user's message";
    case 'result':
      return `is in a result of ${tool}`;
    case 'untrusted':
      return `appears only in untrusted content, from ${tool}`;
    case 'function':
      return `appears only in a result of the app's own function ${tool}`;
    case 'echo':
      return `is in a result of ${tool}, but only after the model had sent it`;
    case 'none':
      return 'is in no message or result that Toolgate saw';
  }
}

/** Of a named conversation's passages, about this many of the latest characters are kept. */
export const MAX_KEPT_CHARACTERS = 1_000_000;
