import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError, type CheckStep, type ErrorCode, type SourcePolicy } from '@toolgate/contracts';
import { Discovery } from '@toolgate/discovery';
import { Egress } from '@toolgate/egress';
import { Connections, McpFailure, sourceTarget, type HttpTarget } from '@toolgate/mcp-transport';
import { mapTools, type CompiledDocument } from '@toolgate/openapi';
import { SETTINGS } from '@toolgate/server';
import { reportedDefinitions } from '@toolgate/tool-call';
import type { Settings } from '../../platform/settings';
import { ApiDocuments } from '../openapi/api-documents';
import type { OpenApiConfig } from '../openapi/openapi-config';
import type { ListedTool } from './listed-tool';
import { ListingTokens, type Asker } from './listing-tokens';
import { StdioReports } from './stdio-reports';

/** `tools` includes the source's instructions. */
export type Listing = { ok: true; tools: ListedTool[]; warnings: string[] } | FailedListing;
export type FailedListing = { ok: false; step: CheckStep; message: string; code: ErrorCode };

export interface ListingOptions {
  timeoutMs?: number;
  asker?: Asker;
  /** Where the document of an OpenAPI source is. */
  openapi?: OpenApiConfig;
}

const failed = (step: CheckStep, message: string, code: ErrorCode = 'discovery_failed'): FailedListing => ({
  ok: false,
  step,
  message,
  code,
});

/** Asks a source for its tools, with no cache, session or breaker left over from an earlier time. */
@Injectable()
export class SourceLister {
  constructor(
    private readonly egress: Egress,
    private readonly tokens: ListingTokens,
    private readonly stdioReports: StdioReports,
    private readonly documents: ApiDocuments,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  list(
    tenant: string,
    source: SourcePolicy,
    egressEntries: string[],
    { timeoutMs = this.usualTimeoutMs, asker, openapi }: ListingOptions = {},
  ): Promise<Listing> {
    if (openapi) return this.listDocument(tenant, source, egressEntries, openapi, timeoutMs);
    return source.command === null
      ? this.listOverHttp(tenant, source, egressEntries, timeoutMs, asker)
      : this.listThroughGateway(tenant, source.label, source.command, timeoutMs);
  }

  /** The tools of an OpenAPI source as a gateway needs them, with no secret masked. */
  readDocument(
    tenant: string,
    source: SourcePolicy,
    egressEntries: string[],
    openapi: OpenApiConfig,
    timeoutMs = this.usualTimeoutMs,
  ): Promise<CompiledDocument | FailedListing> {
    // All users are shown what is read, so it is never fetched with the token of one.
    const token = source.oauth && !source.user_credential ? this.tokens.of(tenant, source, undefined) : undefined;
    const target = sourceTarget(tenant, source, egressEntries, { token }) as HttpTarget;
    // As with an MCP server, a source that is not connected fails here, and not at its first call.
    const connected = token?.(null) ?? Promise.resolve();
    return connected.then(() => this.documents.read(target, source.label, openapi, timeoutMs)).catch(toFailure);
  }

  private get usualTimeoutMs(): number {
    return this.settings.TOOLGATE_DISCOVERY_TIMEOUT_SECONDS * 1000;
  }

  private async listDocument(
    tenant: string,
    source: SourcePolicy,
    egressEntries: string[],
    openapi: OpenApiConfig,
    timeoutMs: number,
  ): Promise<Listing> {
    const read = await this.readDocument(tenant, source, egressEntries, openapi, timeoutMs);
    if ('ok' in read) return read;
    const target = sourceTarget(tenant, source, egressEntries);
    const tools = await mapTools(read, (tool) =>
      reportedDefinitions({ instructions: null, tools: [tool], warnings: [], digest: '' }, target),
    );
    return { ok: true, tools: tools.flat(), warnings: read.leftOut };
  }

  private async listOverHttp(
    tenant: string,
    source: SourcePolicy,
    egressEntries: string[],
    timeoutMs: number,
    asker: Asker | undefined,
  ): Promise<Listing> {
    const target = sourceTarget(tenant, source, egressEntries, { token: this.tokens.of(tenant, source, asker) });
    const { TOOLGATE_MAX_RESULT_BYTES: maxResultBytes, TOOLGATE_MAX_TOOLS_PER_SOURCE: maxTools } = this.settings;
    const connections = new Connections({ egress: this.egress, maxResultBytes, connectTimeoutMs: timeoutMs });
    try {
      const discovery = new Discovery({ connections, timeoutMs, maxTools });
      const catalog = await discovery.list(target, { generation: source.generation, ttlSeconds: 0 });
      return { ok: true, tools: reportedDefinitions(catalog, target), warnings: [...catalog.warnings] };
    } catch (error) {
      return toFailure(error);
    } finally {
      await connections.close();
    }
  }

  private async listThroughGateway(
    tenant: string,
    label: string,
    command: string,
    timeoutMs: number,
  ): Promise<Listing> {
    const report = await this.stdioReports.request(tenant, label, command, timeoutMs);
    if (!report) {
      const cause = `a running gateway's TOOLGATE_COMMANDS_FILE must allow '${command}' for the tenant '${tenant}'`;
      return failed('address', `No gateway answered: ${cause}.`);
    }
    return report.error === null ? { ok: true, tools: report.tools, warnings: [] } : failed('handshake', report.error);
  }
}

function toFailure(error: unknown): FailedListing {
  // Only fetching a token throws one of our own errors.
  if (error instanceof ToolgateError && error.status < 500) return failed('auth', error.message, error.code);
  if (!(error instanceof McpFailure)) throw error;
  const step = error.step === 'call' ? 'listing' : error.step;
  return failed(step, error.message, error.kind === 'denied' ? 'egress_denied' : 'discovery_failed');
}
