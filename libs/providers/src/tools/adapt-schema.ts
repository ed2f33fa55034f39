import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { ProviderProfile } from '../provider-profile';
import { geminiSchema } from './gemini-schema';
import { objectRoot } from './object-root';
import { describePattern, standardSchema } from './standard-schema';
import { mapSchema } from './subschemas';

/**
 * A tool's input schema, changed only as far as the provider needs. `losses` says where the model is told less than
 * the server will check. Throws `UnusableSchema`.
 */
export function adaptSchema(
  original: JsonObject,
  profile: Pick<ProviderProfile, 'schema_profile' | 'empty_properties'>,
  plain = false,
): { schema: JsonObject; losses: string[] } {
  const losses = new Set<string>();
  const root = objectRoot(original, losses);
  const subset = plain || profile.schema_profile === 'gemini';
  const adapted = subset ? geminiSchema(root, original, losses) : standardSchema(root, losses);
  const schema = plain ? mapSchema(adapted, makePlain) : adapted;
  if (!isJsonObject(schema.properties) || Object.keys(schema.properties).length === 0) {
    if (profile.empty_properties) schema.properties = {};
    else delete schema.properties;
  }
  return { schema, losses: [...losses] };
}

/** Takes out of Gemini's subset what others are reported to refuse. */
function makePlain(schema: JsonObject): void {
  describePattern(schema);
  for (const keyword of ['format', 'nullable', 'example', 'default', 'title']) delete schema[keyword];
  const { type, anyOf } = schema;
  if (type === undefined || !Array.isArray(anyOf)) return;
  // Moonshot wants the type of a union in its branches.
  schema.anyOf = anyOf.filter(isJsonObject).map((branch) => ({ type, ...branch }));
  delete schema.type;
}
