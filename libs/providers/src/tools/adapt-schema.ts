import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { ProviderProfile } from '../provider-profile';
import { geminiSchema } from './gemini-schema';
import { objectRoot } from './object-root';
import { standardSchema } from './standard-schema';

/**
 * A tool's input schema, changed only as far as the provider needs. `losses` says where the model is told less than
 * the server will check. Throws `UnusableSchema`.
 */
export function adaptSchema(
  original: JsonObject,
  profile: Pick<ProviderProfile, 'schema_profile' | 'empty_properties'>,
): { schema: JsonObject; losses: string[] } {
  const losses = new Set<string>();
  const root = objectRoot(original, losses);
  const schema =
    profile.schema_profile === 'gemini' ? geminiSchema(root, original, losses) : standardSchema(root, losses);
  if (!isJsonObject(schema.properties) || Object.keys(schema.properties).length === 0) {
    if (profile.empty_properties) schema.properties = {};
    else delete schema.properties;
  }
  return { schema, losses: [...losses] };
}
