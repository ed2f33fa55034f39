import { z } from 'zod';

const MAX_NAME_CHARS = 80;

/** An MCP client, as it describes itself. */
export interface Client {
  id: string;
  name: string;
  /** Where its metadata document is. Null for a client that registered itself. */
  url: string | null;
  redirectUris: readonly string[];
}

/** One short line with nothing hidden in it, fit for a page, a terminal and the database. */
export const clientNameSchema = z
  .string()
  .nullish()
  .transform((name) => {
    const visible = (name ?? '').replace(/[\s\p{C}]+/gu, ' ').trim();
    return [...visible].slice(0, MAX_NAME_CHARS).join('') || 'An unnamed client';
  });

export function parseJsonOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
