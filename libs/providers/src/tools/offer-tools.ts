import { memoize } from '@toolgate/contracts';
import type { Dialect, ToolDefinition } from '@toolgate/conversation';
import type { ProviderProfile } from '../provider-profile';
import { adaptSchema } from './adapt-schema';
import { tooManyTools } from './too-many-tools';
import { UnusableSchema } from './unusable-schema';

interface Offer {
  /** Null if the tool is left out. */
  readonly tool: ToolDefinition | null;
  readonly warning: string | null;
}

interface Destination {
  readonly kind: Dialect;
  readonly profile: ProviderProfile;
  /** Whether to cut schemas down to the keywords that every provider knows. */
  readonly plain: boolean;
}

/** By the options that shape an offer, of which operators set only a few combinations. */
const offers = new Map<string, (definition: ToolDefinition) => Offer>();

/** The tools as one provider takes them. The same definition always gives the same object, so callers may cache by it. */
export function offerTools(
  definitions: readonly ToolDefinition[],
  { kind, profile, plain }: Destination,
): { tools: ToolDefinition[]; warnings: string[] } {
  const key = `${profile.schema_profile} ${profile.empty_properties} ${profile.max_description_length} ${plain}`;
  let offerOf = offers.get(key);
  if (!offerOf) offers.set(key, (offerOf = memoize((definition) => makeOffer(definition, profile, plain))));
  const tools: ToolDefinition[] = [];
  const warnings: string[] = [];
  for (const definition of definitions) {
    if (definition.hosted && definition.native?.dialect !== kind) {
      warnings.push(`Tool '${definition.name}' is left out: this model's provider does not have it.`);
      continue;
    }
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
  plain: boolean,
): Offer {
  const subject = `Tool '${name}' of '${source}'`;
  try {
    const { schema, losses } = adaptSchema(parameters, profile, plain);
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
