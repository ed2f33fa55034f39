import { hash } from 'node:crypto';
import type { ApiTools } from '@toolgate/contracts';
import {
  isJsonObject,
  JsonError,
  parseJson,
  roundedCanonicalJson,
  stringifyJson,
  type JsonObject,
} from '@toolgate/exact-json';
import { PLACEHOLDER } from '../plan/request-plan';
import { ApiDocument, objectOf, textOf } from './api-document';
import { parseDocument } from './parse-document';
import { DocumentError, quoted, Unsupported } from './problems';
import { OperationReader, type Operation } from './read-operation';

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query']);
const MAX_NAME_LENGTH = 256;
/** Of all tools together, as JSON. */
const MAX_TOOLS_LENGTH = 32 * 2 ** 20;
const MAX_LEFT_OUT = 2000;

export interface CompileOptions {
  /** The places in a request that the source fills, by `placeOf`. No argument is offered for them. */
  supplied: readonly string[];
  maxTools: number;
}

export interface CompiledDocument extends ApiTools {
  /** One sentence for each operation that is not offered. */
  leftOut: string[];
}

/** A document's operations as tools. Throws a `DocumentError`. A large one takes seconds, so use `DocumentWorkers`. */
export function compileDocument(text: string, { supplied, maxTools }: CompileOptions): CompiledDocument {
  const document = new ApiDocument(parseDocument(text));
  const reader = new OperationReader(document, supplied);
  const leftOut: string[] = [];
  const orLeftOut = <T>(subject: string, work: () => T[]): T[] => {
    try {
      return work();
    } catch (error) {
      // A chain of thousands of references overflows the stack.
      if (![Unsupported, RangeError, JsonError].some((kind) => error instanceof kind)) throw error;
      const reason = error instanceof Unsupported ? error.message : 'its input schema is nested too deeply';
      leftOut.push(`${subject} was left out: ${reason}.`);
      return [];
    }
  };

  const { paths } = document.root;
  if (!isJsonObject(paths) && (document.version !== '3.1' || paths !== undefined)) {
    throw new DocumentError("has no 'paths' object");
  }
  const operations = Object.entries(objectOf(paths))
    .filter(([path]) => !path.startsWith('x-'))
    .flatMap(([path, item]) => orLeftOut(`The path ${quoted(path)}`, () => operationsOf(path, document.resolve(item))));

  const ids = new Set(operations.map(idOf));
  const owners = new Map<string, string>();
  let length = 0;
  const tools = operations.flatMap((operation) => {
    const route = `${operation.method} ${operation.path}`;
    const made = nameByRoute(operation);
    const name =
      idOf(operation) || (ids.has(made) || owners.has(made) ? `${made}_${hash('sha256', route).slice(0, 6)}` : made);
    return orLeftOut(`Operation ${quoted(name)} (${quoted(route).slice(1, -1)})`, () => {
      // A second name would slip past the rules that were written for the first.
      if (owners.has(name)) throw new Unsupported(`${quoted(owners.get(name) as string)} has the same name`);
      owners.set(name, route);
      if (name.length > MAX_NAME_LENGTH) throw new Unsupported(`its name is over ${MAX_NAME_LENGTH} characters`);
      const tool = reader.read(name, operation);
      const definition = stringifyJson(tool);
      // Leave room for the levels that lists and messages put around a definition.
      parseJson(`${'['.repeat(8)}${definition}${']'.repeat(8)}`);
      length += definition.length;
      if (length > MAX_TOOLS_LENGTH) throw new DocumentError(`makes more than ${MAX_TOOLS_LENGTH} bytes of tools`);
      // It covers the request too, so an operation that moves to another method or path is a changed tool.
      return [{ name, fingerprint: hash('sha256', roundedCanonicalJson(tool)), definition }];
    });
  });
  if (tools.length > maxTools) {
    throw new DocumentError(
      `has ${tools.length} operations, and the limit is ${maxTools} (TOOLGATE_MAX_TOOLS_PER_SOURCE)`,
    );
  }
  if (tools.length + leftOut.length === 0) leftOut.push('The document has no operations under its paths.');
  const unlisted = leftOut.splice(MAX_LEFT_OUT).length;
  if (unlisted > 0) leftOut.push(`${unlisted} more operations were left out.`);
  tools.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { version: 1, digest: hash('sha256', tools.map(({ fingerprint }) => fingerprint).join()), tools, leftOut };
}

function operationsOf(path: string, item: JsonObject): Operation[] {
  const usual = Object.entries(item).filter(([method]) => METHODS.has(method.toLowerCase()));
  const additional = Object.entries(objectOf(item.additionalOperations)).filter(([method]) =>
    /^[a-z-]+$/i.test(method),
  );
  return [...usual, ...additional].flatMap(([method, fields]) => {
    if (!isJsonObject(fields)) return [];
    return { method: method.toUpperCase(), path, item, fields };
  });
}

/** Empty for an id in another script, of which nothing would be left to tell it from the next. */
function idOf({ fields }: Operation): string {
  const id = textOf(fields.operationId);
  return /[a-z\d]/i.test(id) ? id.replace(/[^\w.-]/gu, '_') : '';
}

/** `GET /pets/{id}` is `get_pets_by_id`. */
function nameByRoute({ method, path }: Operation): string {
  return [method.toLowerCase(), ...(path.replace(PLACEHOLDER, '/by_$1/').match(/[\w.-]+/g) ?? [])].join('_');
}
