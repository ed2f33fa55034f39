import { hash } from 'node:crypto';
import { invalidField, maskUrl, memoize, type SourceInput, type SourceOpenApi } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import { keptUrl } from '../../changes/resources/kept-secrets';

/** Where a source's document is: at a URL, or in `openapi_documents`. */
export type OpenApiConfig = { url: string; sha256?: undefined } | { sha256: string; url?: undefined };

export interface GivenDocument {
  text: string;
  sha256: string;
}

/** The document that an input holds, if any. */
export const givenDocument = memoize(({ document }: SourceOpenApi): GivenDocument | null => {
  if (document === undefined || document === null) return null;
  const text = typeof document === 'string' ? document : stringifyJson(document);
  return { text, sha256: hash('sha256', text) };
});

/** What to store of `input.openapi`. Throws a 400 for what does not fit a REST API. */
export function openApiConfig(input: SourceInput, stored: OpenApiConfig | undefined): OpenApiConfig | undefined {
  if (!input.openapi) return undefined;
  if (input.url === null) throw invalidField('url', "is required: give the API's base URL");
  const mcpOnly = {
    transport: input.transport !== 'auto',
    sse_message_path: input.sse_message_path !== null,
    session: input.session !== 'run',
    sign_context: input.sign_context,
    meta_style: input.meta_style !== 'toolgate',
    hook_key: Boolean(input.hook_key),
    allowed_resources: Boolean(input.allowed_resources?.length),
    allowed_prompts: Boolean(input.allowed_prompts?.length),
  };
  for (const [field, isSet] of Object.entries(mcpOnly)) {
    if (isSet) throw invalidField(field, 'is only for an MCP server, and not for a REST API');
  }

  const { url, sha256 } = input.openapi;
  const given = givenDocument(input.openapi);
  if (url && given) throw invalidField('openapi', "give 'url' or 'document', not both");
  if (url) return { url: keptUrl('openapi.url', url, stored?.url) };
  if (given) return { sha256: given.sha256 };
  if (!sha256) throw invalidField('openapi', 'needs a document, or the URL of one');
  if (sha256 === stored?.sha256) return { sha256 };
  throw invalidField('openapi.sha256', "keeps the stored document, and that is not this one: give 'document'");
}

export function openApiView({ url, sha256 }: OpenApiConfig): SourceOpenApi {
  return url === undefined ? { sha256 } : { url: maskUrl(url) };
}

/** A document on the API's own origin is fetched with the source's credentials. */
export function takesCredentials(documentUrl: string, baseUrl: string): boolean {
  return new URL(documentUrl).origin === new URL(baseUrl).origin;
}

/** Whether a change of the document's URL would send the source's credentials to a path that they were not given for. */
export function leadsCredentialsAway(
  baseUrl: string | null,
  next: OpenApiConfig | undefined,
  stored: OpenApiConfig | undefined,
): boolean {
  if (baseUrl === null || next?.url === undefined || next.url === stored?.url || !takesCredentials(next.url, baseUrl))
    return false;
  return !new URL(next.url).pathname.startsWith(new URL(baseUrl).pathname.replace(/\/*$/, '/'));
}
