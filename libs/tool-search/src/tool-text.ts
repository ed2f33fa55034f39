import { isJsonObject, type Json } from '@toolgate/exact-json';

export interface SearchableTool {
  readonly name: string;
  readonly title?: Json;
  readonly description?: Json;
  readonly inputSchema?: Json;
}

/** The parts of a tool that are searched. */
export interface ToolText {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly argumentNames: string;
  readonly argumentNotes: string;
}

/** Of each part. What a tool is for is said at the start, and a server may send any amount. */
const MAX_CHARS = 1000;
const MAX_ARGUMENTS = 64;
/** An address has many words that are not about the tool. */
const URL = /\bhttps?:\/\/[^\s)]+/g;

export function toolText({ name, title, description, inputSchema }: SearchableTool): ToolText {
  // A REST operation has its fields one level down, in `body`.
  const outer = argumentsOf(inputSchema);
  const all = [...outer, ...outer.flatMap(([, schema]) => argumentsOf(schema))].slice(0, MAX_ARGUMENTS);
  return {
    name,
    title: prose(title),
    description: prose(description),
    argumentNames: prose(all.map(([argument]) => argument).join(' ')),
    argumentNotes: prose(all.map(([, schema]) => (isJsonObject(schema) ? prose(schema.description) : '')).join(' ')),
  };
}

function argumentsOf(schema: Json | undefined): [string, Json | undefined][] {
  const properties = isJsonObject(schema) ? schema.properties : undefined;
  return isJsonObject(properties) ? Object.entries(properties).slice(0, MAX_ARGUMENTS) : [];
}

function prose(text: Json | undefined): string {
  return typeof text === 'string' ? text.slice(0, MAX_CHARS).replace(URL, ' ') : '';
}
