import { fieldName, invalidField, parseInput } from '@toolgate/contracts';
import { outboundHeaderProblem } from '@toolgate/egress';
import type { SourceRequest, ToolFilter } from '@toolgate/tool-call';
import { z } from 'zod';

const labelSchema = z.string().regex(/^[\w-]{1,128}$/, "must be 1 to 128 letters, digits, '_' or '-'");

export const serverUrlSchema = z
  .string()
  .max(8192)
  .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), 'must be an http:// or https:// URL');

const filterSchema = z.strictObject({ tool_names: z.array(z.string()).nullish(), read_only: z.boolean().nullish() });
type Filter = z.infer<typeof filterSchema>;

export const mcpEntrySchema = z.strictObject({
  type: z.literal('mcp'),
  server_label: labelSchema,
  server_url: serverUrlSchema.nullish(),
  server_description: z.string().max(4096).nullish(),
  headers: z.record(z.string(), z.string()).nullish(),
  authorization: z.string().min(1).nullish(),
  allowed_tools: z
    .union([z.array(z.string()), filterSchema], 'must be a list of tool names, or { tool_names, read_only }')
    .nullish(),
  require_approval: z
    .union(
      [z.enum(['always', 'never']), z.strictObject({ always: filterSchema.nullish(), never: filterSchema.nullish() })],
      "must be 'always', 'never', or { always, never } with { tool_names, read_only } in each",
    )
    .nullish(),
  defer_loading: z.boolean().nullish(),
  optional: z.boolean().nullish(),
  discovery_ttl_seconds: z.number().min(0).nullish(),
});
type McpEntry = z.infer<typeof mcpEntrySchema>;

/** What `require_approval` means on an API: who answers it, and its value when absent. */
export interface ApprovalTerms {
  audience: 'approver' | 'app';
  fallback: 'always' | 'never';
}

export function parseMcpEntry(value: unknown, at: readonly PropertyKey[], terms: ApprovalTerms): SourceRequest {
  const entry = parseInput(mcpEntrySchema, value, at);
  const param = fieldName(at);
  const allowed = Array.isArray(entry.allowed_tools) ? { tool_names: entry.allowed_tools } : entry.allowed_tools;
  const selects = approvalFilter(entry.require_approval ?? terms.fallback, terms);
  return {
    label: entry.server_label,
    param,
    url: entry.server_url ?? undefined,
    description: entry.server_description ?? undefined,
    headers: headersOf(entry, param),
    allows: allowed ? toolFilter(allowed) : undefined,
    allowsKey: allowed ? JSON.stringify(allowed) : undefined,
    deferral: { all: entry.defer_loading ?? undefined },
    approval: selects && { selects, audience: terms.audience },
    named: namedTools(entry, param),
    optional: entry.optional ?? false,
    maxAgeSeconds: entry.discovery_ttl_seconds ?? undefined,
  };
}

/** The entry without its credentials, for comparing two requests, since a retry may bring fresh ones. */
export function withoutCredentials({ headers, authorization, ...entry }: Record<string, unknown>): object {
  return entry;
}

export function bearerHeader(token: string, param: string): string {
  const value = /^bearer /i.test(token) ? token : `Bearer ${token}`;
  const problem = outboundHeaderProblem('authorization', value);
  if (problem) throw invalidField(param, problem);
  return value;
}

function headersOf({ headers, authorization }: McpEntry, param: string): Record<string, string> | undefined {
  const all = new Map<string, string>();
  for (const [name, value] of Object.entries(headers ?? {})) {
    const problem = all.has(name.toLowerCase()) ? 'is given twice' : outboundHeaderProblem(name, value);
    // A malformed name may be a whole header with its secret, so the error does not quote it.
    const which = /^[\w-]{1,64}$/.test(name) ? `'${name}'` : 'one of them';
    if (problem) throw invalidField(`${param}.headers`, `${which} ${problem}`);
    all.set(name.toLowerCase(), value);
  }
  if (authorization) {
    if (all.has('authorization')) throw invalidField(`${param}.authorization`, "'headers' has an Authorization too");
    all.set('authorization', bearerHeader(authorization, `${param}.authorization`));
  }
  return all.size > 0 ? Object.fromEntries(all) : undefined;
}

function namedTools({ allowed_tools: allowed, require_approval: wish }: McpEntry, at: string): SourceRequest['named'] {
  const filters = typeof wish === 'string' ? null : wish;
  const lists = {
    allowed_tools: Array.isArray(allowed) ? allowed : null,
    'allowed_tools.tool_names': Array.isArray(allowed) ? null : allowed?.tool_names,
    'require_approval.always.tool_names': filters?.always?.tool_names,
    'require_approval.never.tool_names': filters?.never?.tool_names,
  };
  return Object.entries(lists).flatMap(([field, names]) =>
    names ? { param: `${at}.${field}`, names, restricts: names === filters?.always?.tool_names } : [],
  );
}

function toolFilter({ tool_names, read_only }: Filter): ToolFilter {
  const names = tool_names && new Set(tool_names);
  return ({ name, annotations }) =>
    (!names || names.has(name)) &&
    (typeof read_only !== 'boolean' || read_only === (annotations.readOnlyHint === true));
}

/** `always` wins. A tool that neither filter matches is on the other side of the only filter, or else has the default. */
function approvalFilter(
  wish: NonNullable<McpEntry['require_approval']>,
  { fallback }: ApprovalTerms,
): ToolFilter | undefined {
  if (typeof wish === 'string') return wish === 'always' ? () => true : undefined;
  const always = wish.always ? toolFilter(wish.always) : undefined;
  const exempts = wish.never && (wish.never.tool_names || typeof wish.never.read_only === 'boolean');
  const never = wish.never && exempts ? toolFilter(wish.never) : undefined;
  const otherwise = !wish.always === !wish.never ? fallback === 'always' : !wish.always;
  return (tool) => always?.(tool) === true || (never?.(tool) !== true && otherwise);
}
