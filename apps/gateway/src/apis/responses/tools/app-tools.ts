import { fieldName, invalidField, parseInput } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { functionName, runsAtProvider } from '@toolgate/providers';
import { z } from 'zod';
import { BUILT_IN_TOOLS } from './built-in-tools';

type Path = readonly PropertyKey[];

const NO_PARAMETERS = { type: 'object', properties: {} };
const SEARCH_PARAMETERS = { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] };
const HOSTED_TYPE = /^(web_search|file_search$|code_interpreter$|image_generation$|clock$|programmatic_tool_calling$)/;

const name = z.string().min(1);
const description = z.string().nullish();
const parameters = z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object').nullish();

export const toolSchema = z.looseObject({ type: z.string() });
export const functionSchema = z.object({ name, description, parameters, strict: z.boolean().nullish() });
const customSchema = z.object({
  name,
  description,
  format: z.object({ syntax: z.string().optional(), definition: z.string().optional() }).nullish(),
});
const searchSchema = z.object({ description, parameters });
const namespaceSchema = z.object({
  name,
  description,
  tools: z.array(z.looseObject({ type: z.enum(['function', 'custom']).default('function') })),
});

/** How the app knows a tool that a model is offered as a function. */
export interface AppName {
  readonly type: string;
  readonly name?: string;
  readonly namespace?: string;
}

/** The tools of a request that are not MCP servers, each as a plain function unless only its provider can offer it. */
export class AppTools {
  /** The first field that names a type of tool which is not known here. */
  unknownType: string | undefined;
  private readonly tools = new Map<string, { definition: ToolDefinition; known: AppName }>();
  private readonly byReference = new Map<string, ToolDefinition>();
  private readonly providerTools = new Map<string, ToolDefinition>();

  /** The entry of each deferred tool, by the model's name for it. A namespace has only that member. */
  private readonly deferred = new Map<string, JsonObject>();

  /** `searches`: the request has OpenAI's hosted `tool_search`. The gateway's search takes its place. */
  constructor(readonly searches: boolean) {}

  /** Those whose calls the app answers. */
  get functions(): ToolDefinition[] {
    return Array.from(this.tools.values(), ({ definition }) => definition);
  }

  get hosted(): ToolDefinition[] {
    return [...this.providerTools.values()];
  }

  /** The functions that are offered only once a search has found them. */
  get findable(): ToolDefinition[] {
    return this.functions.filter(({ name }) => this.deferred.has(name));
  }

  get offeredAtOnce(): ToolDefinition[] {
    return [...this.functions.filter(({ name }) => !this.deferred.has(name)), ...this.hosted];
  }

  deferredEntry(modelName: string): JsonObject | undefined {
    return this.deferred.get(modelName);
  }

  /** A tool that an item of the history brings replaces an earlier one of its name. In `tools`, that is a 400. */
  add(entry: Json, at: Path): void {
    const tool = parseInput(toolSchema, entry, at) as JsonObject & { type: string };
    const { type } = tool;
    if (type === 'tool_search' && this.searches && runsAtProvider(tool)) return;
    const builtIn = BUILT_IN_TOOLS.get(type);
    const hosted = { name: type, parameters: NO_PARAMETERS, hosted: true, native: native(tool) };
    if (type === 'function' || type === 'custom') {
      this.addNamed(tool, at);
    } else if (type === 'namespace') {
      const { tools, ...namespace } = parseInput(namespaceSchema, tool, at);
      // The model reads the namespace's description once, with its first tool, and with each that is found alone.
      tools.forEach((each, index) => {
        const described = index === 0 || this.defers(each as JsonObject, at);
        this.addNamed(each as JsonObject, [...at, 'tools', index], described ? namespace : { name: namespace.name });
      });
    } else if (runsAtProvider(tool) || HOSTED_TYPE.test(type)) {
      this.providerTools.set(type, { ...hosted, options: reference({ type }) });
    } else if (type === 'tool_search') {
      const given = parseInput(searchSchema, tool, at);
      const description = given.description ?? 'Finds more tools, which can be called afterwards.';
      this.set({ name: type, description, parameters: given.parameters ?? SEARCH_PARAMETERS }, { type }, at);
    } else if (builtIn) {
      this.set({ name: type, description: builtIn.description, parameters: builtIn.parameters }, { type }, at);
    } else if (type.startsWith('computer')) {
      // The app runs it, but no other vendor's model knows its actions.
      this.set({ ...hosted, name: 'computer' }, { type }, at);
    } else {
      this.unknownType ??= fieldName([...at, 'type']);
      this.providerTools.set(type, { ...hosted, options: reference({ type }) });
    }
  }

  appName(modelName: string): AppName | undefined {
    return this.tools.get(modelName)?.known;
  }

  /** The tool that a tool choice means. One outside any namespace comes first. */
  find({ type, name }: AppName): ToolDefinition | undefined {
    return this.byReference.get(`${type} ${name ?? ''}`) ?? this.providerTools.get(type);
  }

  private addNamed(tool: JsonObject, at: Path, group?: { name: string; description?: string | null }): void {
    const isCustom = tool.type === 'custom';
    const given = isCustom
      ? customAsFunction(parseInput(customSchema, tool, at))
      : parseInput(functionSchema, tool, at);
    const { defer_loading, allowed_callers, ...plain } = tool;
    const definition = {
      name: functionName(given.name, group?.name),
      description: [group?.description, given.description].filter(Boolean).join('\n\n') || undefined,
      parameters: given.parameters ?? NO_PARAMETERS,
      strict: given.strict ?? undefined,
      native: isCustom || group ? undefined : native(plain),
    };
    const known = { type: isCustom ? 'custom' : 'function', name: given.name, namespace: group?.name };
    if (!this.defers(tool, at)) return this.set(definition, known, at);
    const placed = (member: JsonObject): JsonObject =>
      group ? { type: 'namespace', ...group, tools: [member] } : member;
    this.set(definition, known, at, placed({ ...tool, defer_loading: undefined }));
    this.deferred.set(definition.name, placed(tool));
  }

  private defers({ defer_loading }: JsonObject, at: Path): boolean {
    return this.searches && defer_loading === true && at[0] === 'tools';
  }

  /** `entry` is added to the `tools` of a provider of this dialect when the tool is offered. */
  private set(definition: ToolDefinition, known: AppName, at: Path, entry?: JsonObject): void {
    const { name } = definition;
    if (at[0] === 'tools' && this.tools.has(name)) {
      throw invalidField(fieldName([...at, known.name ? 'name' : 'type']), `'${name}' is used twice`);
    }
    this.deferred.delete(name);
    this.tools.set(name, { definition: { ...definition, options: reference(known, entry) }, known });
    const key = `${known.type} ${known.name ?? ''}`;
    if (!known.namespace || !this.byReference.has(key)) this.byReference.set(key, definition);
  }
}

/** A custom tool takes free text, which becomes the one argument. Its grammar can then only be described. */
function customAsFunction({ format, ...tool }: z.infer<typeof customSchema>): z.infer<typeof functionSchema> {
  const grammar = format?.definition && ` It must follow this ${format.syntax ?? ''} grammar:\n${format.definition}`;
  const input = { type: 'string', description: `The tool's whole input, as raw text.${grammar ?? ''}` };
  return { ...tool, parameters: { type: 'object', properties: { input }, required: ['input'] } };
}

function native(value: JsonObject): ToolDefinition['native'] {
  return { dialect: 'openai-responses', value };
}

/** What a tool choice calls the tool at a provider of this dialect. */
function reference({ type, name }: AppName, entry?: JsonObject): ToolDefinition['options'] {
  return { responses: { reference: { type, name }, entry } };
}
