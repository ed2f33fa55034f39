import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { invalidField } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { McpFailure, type HttpTarget } from '@toolgate/mcp-transport';
import { DocumentError, DocumentWorkers, suppliedPlaces, type CompiledDocument } from '@toolgate/openapi';
import { SETTINGS } from '@toolgate/server';
import { LRUCache } from 'lru-cache';
import { Database } from '../../platform/database/database';
import type { Settings } from '../../platform/settings';
import { fetchDocument } from './fetch-document';
import type { GivenDocument, OpenApiConfig } from './openapi-config';
import { StoredDocuments } from './stored-documents';

const MAX_CACHE_BYTES = 64 * 2 ** 20;
const ENTRY_BYTES = 4096;
/** How long it is remembered that a text is no document. A reading may also fail because the machine is busy. */
const FAILURE_MS = 30_000;

type Api = Pick<HttpTarget, 'tenant' | 'url' | 'headers'>;

/** Turns sources' documents into tools, each text once, and never on the thread that serves. */
@Injectable()
export class ApiDocuments {
  private readonly workers = new DocumentWorkers();
  private readonly underWay = new Map<string, Promise<CompiledDocument>>();
  private readonly compiled = new LRUCache<string, CompiledDocument | DocumentError>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: (value) =>
      value instanceof Error
        ? ENTRY_BYTES
        : value.tools.reduce(
            (sum, { definition }) => sum + definition.length,
            ENTRY_BYTES + value.leftOut.join().length,
          ),
  });

  constructor(
    private readonly database: Database,
    private readonly egress: Egress,
    private readonly stored: StoredDocuments,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /** Throws a 400 for a document that is about to be stored and cannot be read. */
  async requireReadable(api: Api, { text, sha256 }: GivenDocument): Promise<CompiledDocument> {
    const { TOOLGATE_MAX_OPENAPI_BYTES: maxBytes } = this.settings;
    if (Buffer.byteLength(text) > maxBytes) {
      throw invalidField('openapi.document', `is larger than ${maxBytes} bytes (TOOLGATE_MAX_OPENAPI_BYTES)`);
    }
    return this.compile(api, sha256, () => Promise.resolve(text)).catch((error: unknown) => {
      throw error instanceof DocumentError ? invalidField('openapi.document', error.message) : error;
    });
  }

  /** The source's tools as they are now, so a URL is fetched afresh. Throws an `McpFailure`, as a server's listing does. */
  async read(
    api: HttpTarget,
    label: string,
    { url, sha256 }: OpenApiConfig,
    timeoutMs: number,
  ): Promise<CompiledDocument> {
    try {
      if (url === undefined) return await this.compile(api, sha256, () => this.storedText(api.tenant, label, sha256));
      const maxBytes = this.settings.TOOLGATE_MAX_OPENAPI_BYTES;
      const text = await fetchDocument(this.egress, api, url, { timeoutMs, maxBytes });
      return await this.compile(api, hash('sha256', text), () => Promise.resolve(text));
    } catch (error) {
      throw error instanceof DocumentError ? unreadable(error.message) : error;
    }
  }

  private async storedText(tenant: string, label: string, sha256: string): Promise<string> {
    const stored = await this.stored.read(this.database, tenant, label);
    if (stored?.sha256 !== sha256) throw unreadable('has just been replaced');
    return stored.document;
  }

  private async compile(api: Api, sha256: string, readText: () => Promise<string>): Promise<CompiledDocument> {
    const options = { supplied: suppliedPlaces(api), maxTools: this.settings.TOOLGATE_MAX_TOOLS_PER_SOURCE };
    const key = JSON.stringify([api.tenant, sha256, options.supplied]);
    const known = this.compiled.get(key) ?? this.underWay.get(key);
    if (known instanceof Error) throw known;
    if (known) return known;

    const work = readText().then((text) => this.workers.run(api.tenant, 'compileDocument', text, options));
    this.underWay.set(key, work);
    try {
      const compiled = await work;
      this.compiled.set(key, compiled);
      return compiled;
    } catch (error) {
      if (error instanceof DocumentError) this.compiled.set(key, error, { ttl: FAILURE_MS });
      throw error;
    } finally {
      this.underWay.delete(key);
    }
  }
}

function unreadable(problem: string): McpFailure {
  const message = `The OpenAPI document ${problem}.`;
  return new McpFailure(message, { kind: 'protocol', step: 'listing', delivery: 'not_sent' });
}
