import { memoize } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import type { ProviderProfile } from '../provider-profile';
import { adaptSchema } from './adapt-schema';
import { tooManyTools } from './too-many-tools';
import { UnusableSchema } from './unusable-schema';

interface Offer {
  /** Null if the tool is left out. */
  readonly tool: ToolDefinition | null;
  readonly warning: string | null;
}

const offersFor = memoize((profile: ProviderProfile) =>
  memoize((definition: ToolDefinition) => makeOffer(definition, profile)),
);

/** The tools as one provider takes them. The same definition always gives the same object, so callers may cache by it. */
export function offerTools(
  definitions: readonly ToolDefinition[],
  profile: ProviderProfile,
): { tools: ToolDefinition[]; warnings: string[] } {
  const offerOf = offersFor(profile);
  const tools: ToolDefinition[] = [];
  const warnings: string[] = [];
  for (const definition of definitions) {
    if (definition.source === undefined) {
      tools.push(definition);
      continue;
    }
    const offer = offerOf(definition);
    if (offer.tool) tools.push(offer.tool);
    if (offer.warning) warnings.push(offer.warning);
  }
  if (tools.length > profile.max_tools) throw tooManyTools(tools, profile.max_tools);
  return { tools, warnings };
}

/** An MCP tool is never strict: that would make the model invent values for its optional fields. */
function makeOffer(
  { name, source, description, parameters, options }: ToolDefinition,
  profile: ProviderProfile,
): Offer {
  const subject = `Tool '${name}' of '${source}'`;
  if (profile.schema_profile === 'gemini' && !/^[A-Za-z_]/.test(name)) {
    return { tool: null, warning: `${subject} is left out: Gemini needs the label to start with a letter or '_'.` };
  }
  try {
    const { schema, losses } = adaptSchema(parameters, profile);
    return {
      tool: {
        name,
        source,
        options,
        description: cut(description, profile.max_description_length),
        parameters: schema,
      },
      warning: losses.length > 0 ? `${subject} is offered with a looser schema: ${losses.join('; ')}.` : null,
    };
  } catch (error) {
    if (!(error instanceof UnusableSchema)) throw error;
    return { tool: null, warning: `${subject} is left out: ${error.message}.` };
  }
}

function cut(text: string | undefined, length: number): string | undefined {
  return text && text.length > length ? `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, '')}…` : text;
}
