import { userCredentialOf, type SourceInput, type SourceOAuth, type SourcePolicy } from '@toolgate/contracts';
import { openConfig, type ResourceRow } from '../changes/resources/resource-row';
import type { Source as SourceRow } from '../generated/client';
import type { SecretBox } from '../platform/secrets/secret-box';
import type { OpenApiConfig } from './openapi/openapi-config';
import { toolMemory, type PinRow } from './tool-memory';

export interface SourceConfig extends SourceInput {
  headers: Record<string, string>;
  oauth: SourceOAuth | null;
  hook_key: string | null;
  openapi?: OpenApiConfig;
  allowed_resources: string[] | null;
  allowed_prompts: string[] | null;
}

export function openSource(box: SecretBox, row: ResourceRow): SourceConfig {
  return openConfig(box, 'source', row);
}

/** The source as a gateway sees it. */
export function sourcePolicy(box: SecretBox, row: SourceRow & { pins: PinRow[] }): SourcePolicy {
  const config = openSource(box, row);
  return {
    ...config,
    label: row.name,
    openapi: config.openapi && true,
    oauth: config.oauth !== null,
    user_credential: userCredentialOf(config.oauth),
    generation: row.generation,
    ...toolMemory(row),
  };
}
