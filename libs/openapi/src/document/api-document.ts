import { unescape } from 'node:querystring';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { DocumentError, quoted, Unsupported } from './problems';

const MAX_HOPS = 32;

export const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

/** YAML reads an unquoted `404` as a number. */
export const textOf = (value: Json | undefined): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';

/** A parsed document. References are followed only inside it, so reading one fetches nothing. */
export class ApiDocument {
  /** `3.1` also stands for later versions. */
  readonly version: '2.0' | '3.0' | '3.1';

  constructor(readonly root: JsonObject) {
    const [swagger, openapi] = [textOf(root.swagger), textOf(root.openapi)];
    if (/^2(\.0)?$/.test(swagger)) this.version = '2.0';
    else if (/^3($|\.0)/.test(openapi)) this.version = '3.0';
    else if (/^3\.[12]($|\.)/.test(openapi)) this.version = '3.1';
    else if (swagger || openapi) {
      throw new DocumentError(
        `has the version ${quoted(swagger || openapi)}, and not Swagger 2.0 or OpenAPI 3.0 to 3.2`,
      );
    } else throw new DocumentError("has no 'openapi' or 'swagger' field with its version");
  }

  /** The value that a `$ref` names. */
  at(reference: string): Json {
    if (!reference.startsWith('#')) {
      throw new Unsupported(
        `it refers to ${quoted(reference)}, outside the document. Bundle the document into one file`,
      );
    }
    let value: Json | undefined = reference.startsWith('#/') ? this.root : undefined;
    for (const step of unescape(reference).split('/').slice(1)) {
      const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
      const has: boolean = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
      value = has ? (value as JsonObject)[key] : undefined;
    }
    if (value === undefined) throw new Unsupported(`it refers to ${quoted(reference)}, which is not in the document`);
    return value;
  }

  /** The object itself, or what it refers to, under any fields that stand beside the `$ref`. */
  resolve(value: Json | undefined): JsonObject {
    let object = objectOf(value);
    for (let hops = 0; typeof object.$ref === 'string'; hops++) {
      const { $ref, ...beside } = object;
      if (hops === MAX_HOPS) throw new Unsupported(`its reference ${quoted($ref)} leads back to itself`);
      object = { ...objectOf(this.at($ref)), ...beside };
    }
    return object;
  }

  /** As `resolve`, for a part that a request can do without. */
  tryResolve(value: Json | undefined): JsonObject {
    try {
      return this.resolve(value);
    } catch (error) {
      if (error instanceof Unsupported) return {};
      throw error;
    }
  }
}
