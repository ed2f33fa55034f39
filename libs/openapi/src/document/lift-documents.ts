import { JsonError, memberTexts } from '@toolgate/exact-json';

/** In a path, every member of an object. */
export const EACH = '*';

export interface Lifted {
  /** The JSON text, with null in place of each document. */
  rest: string;
  documents: { path: string[]; text: string }[];
}

/**
 * Takes the documents at `path` out of a JSON text, each as text of its own, whether it was written as a string or as an
 * object. What is left can then be held to the limits of an ordinary body. Throws a `JsonError`.
 */
export function liftDocuments(json: string, path: readonly string[]): Lifted {
  try {
    JSON.parse(json);
  } catch {
    throw new JsonError('is not valid JSON');
  }
  const documents: Lifted['documents'] = [];
  const lift = (text: string, at: string[]): string => {
    const step = path[at.length];
    if (step === undefined) {
      if (!/^["{]/.test(text)) return text;
      documents.push({ path: at, text: text.startsWith('"') ? (JSON.parse(text) as string) : text });
      return 'null';
    }
    if (!text.startsWith('{')) return text;
    const members = Array.from(memberTexts(text), ([name, value]) => {
      return `${JSON.stringify(name)}:${step === EACH || step === name ? lift(value, [...at, name]) : value}`;
    });
    return `{${members.join()}}`;
  };
  return { rest: lift(json.trim(), []), documents };
}
