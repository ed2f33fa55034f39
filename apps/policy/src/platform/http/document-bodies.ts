import { invalidField, ToolgateError } from '@toolgate/contracts';
import { JsonError, type JsonObject } from '@toolgate/exact-json';
import { DocumentError, DocumentWorkers, EACH, liftDocuments, type Lifted } from '@toolgate/openapi';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { MemberRequest } from '../access/access';
import type { Settings } from '../settings';
import { parseAdminBody, utf8 } from './read-json-body';

/** By route, where a body may hold OpenAPI documents. */
const PLACES = new Map<string | undefined, string[]>([
  ['/admin/v1/tenants/:tenant/sources/:label', ['openapi', 'document']],
  ['/admin/v1/tenants/:tenant/config', ['sources', EACH, 'openapi', 'document']],
]);

/**
 * Reads the bodies that may hold OpenAPI documents. A document does not count against the limits on a body's size and
 * depth, and reaches its route as text.
 */
export class DocumentBodies {
  private readonly workers = new DocumentWorkers();
  private readonly usualLimit: number;
  private readonly limit: number;

  constructor(settings: Settings) {
    this.usualLimit = settings.TOOLGATE_ADMIN_MAX_BODY_BYTES;
    // Escapes make a document longer inside a JSON string, and a config may hold several.
    this.limit = this.usualLimit + 2 * settings.TOOLGATE_MAX_OPENAPI_BYTES;
  }

  /** Raises those routes' limit. Guards run after a body is read, so `requireOperator` runs before a large one is. */
  admit(fastify: FastifyInstance, requireOperator: (request: MemberRequest) => Promise<void>): void {
    fastify.addHook('onRoute', (route) => {
      if (!PLACES.has(route.url) || route.method === 'GET' || route.method === 'HEAD') return;
      route.bodyLimit = this.limit;
      route.onRequest = async (request) => {
        const { 'content-length': length = 0, 'transfer-encoding': chunked } = request.headers;
        if (chunked || Number(length) > this.usualLimit) await requireOperator(request as MemberRequest);
      };
    });
  }

  /** Whether `read` must have this body. */
  takes(request: FastifyRequest, bytes: Buffer): boolean {
    return PLACES.has(request.routeOptions.url) && (bytes.length > this.usualLimit || bytes.includes('"document"'));
  }

  async read(request: FastifyRequest, bytes: Buffer): Promise<JsonObject> {
    if (!bytes.includes('"document"')) throw tooLarge();
    const place = PLACES.get(request.routeOptions.url) as string[];
    const { tenant = '' } = (request as MemberRequest).params;
    const { rest, documents } = await this.lift(tenant, bytes, place);
    if (Buffer.byteLength(rest) > this.usualLimit) throw tooLarge();

    const body = parseAdminBody(rest);
    for (const { path, text } of documents) {
      const holder = path.slice(0, -1).reduce((parent, name) => parent[name] as JsonObject, body);
      holder['document'] = text;
    }
    return body;
  }

  private async lift(tenant: string, bytes: Buffer, place: string[]): Promise<Lifted> {
    const text = utf8(bytes);
    try {
      return bytes.length > this.usualLimit
        ? await this.workers.run(tenant, 'liftDocuments', text, place)
        : liftDocuments(text, place);
    } catch (error) {
      throw error instanceof JsonError || error instanceof DocumentError ? invalidField('body', error.message) : error;
    }
  }
}

function tooLarge(): ToolgateError {
  const message = 'The body, without its OpenAPI documents, is larger than TOOLGATE_ADMIN_MAX_BODY_BYTES allows.';
  return new ToolgateError('request_too_large', message);
}
