import type { Refusal, Remedy } from './remedy';

const ABOUT_A_SCHEMA =
  /invalid (json )?schema|schema is invalid|input_schema|function\.parameters|function_?declarations?|schema conversion|reference to undefined schema|ref loops|\$ref .{0,80}alongside/i;
/** Where Anthropic, OpenAI and Gemini say which tool they mean. */
const POSITION = /function_?declarations\[(\d+)\]|tools[.[](\d+)(?!\d|\]\.function_?declarations)/i;

/** One MCP tool's schema must not take down the others. They are all simplified, and then the one is left out. */
export function schemaRemedy({ said, terms, sender }: Refusal): Remedy | undefined {
  if (!ABOUT_A_SCHEMA.test(said) || /response_format|text\.format|output_config/.test(said)) return undefined;
  const [, declaration, position = declaration] = POSITION.exec(said) ?? [];
  const blamed = sender.tools.find(({ name }) => said.includes(`'${name}'`)) ?? sender.tools[Number(position)];
  if (!(blamed ? [blamed] : sender.tools).some(({ source }) => source !== undefined)) return undefined;
  if (!terms.plainSchemas) {
    const warning = "The provider refused a tool's schema, so MCP tools are offered with simpler ones.";
    return { change: { plainSchemas: true }, warning };
  }
  return (
    blamed && {
      change: { tools: terms.tools.filter(({ name }) => name !== blamed.name) },
      warning: `Tool '${blamed.name}' of '${blamed.source}' is left out: the provider refuses its schema.`,
    }
  );
}
