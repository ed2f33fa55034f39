import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { isJsonType, isSendable } from '../plan/media-types';
import { climbs, isRead, PLAN_KEY, type RequestPlan } from '../plan/request-plan';
import { placeOf } from '../plan/reserved-names';
import { listOf, objectOf, textOf, type ApiDocument } from './api-document';
import { convertSchema } from './convert-schema';
import { Unsupported } from './problems';
import { readBody } from './read-body';
import { declaredParameters, readParameters, type Argument } from './read-parameters';
import { SchemaBundler } from './schema-bundler';

export interface Operation {
  /** In upper case. */
  method: string;
  path: string;
  /** The path's own object, whose parameters all its operations share. */
  item: JsonObject;
  fields: JsonObject;
}

/** Turns a document's operations into tool definitions. */
export class OperationReader {
  private readonly bundler: SchemaBundler;
  private readonly withheld: ReadonlySet<string>;
  private readonly credentials: string[];

  /** `supplied`: the places in a request that the source itself fills. */
  constructor(
    private readonly document: ApiDocument,
    supplied: readonly string[],
  ) {
    this.bundler = new SchemaBundler(document);
    const { components, securityDefinitions } = document.root;
    const keys = Object.values(objectOf(securityDefinitions ?? objectOf(components).securitySchemes))
      .map((scheme) => document.tryResolve(scheme))
      .filter(({ type }) => type === 'apiKey');
    this.withheld = new Set([...supplied, ...keys.map((key) => placeOf(textOf(key.in), textOf(key.name)))]);
    this.credentials = keys.flatMap((key) => (key.in === 'header' ? [] : textOf(key.name).toLowerCase()));
  }

  /** Throws `Unsupported`. */
  read(name: string, operation: Operation): JsonObject {
    const { document, credentials } = this;
    const { method, path, item } = operation;
    const fields = document.resolve(operation.fields);
    if (method === 'TRACE' || method === 'CONNECT')
      throw new Unsupported(`${method} would expose the source's credentials`);
    if (!path.startsWith('/') || climbs(path) || /[\p{Cc}\p{Surrogate}]/u.test(path)) {
      throw new Unsupported("its path does not stay under the source's URL");
    }
    // Some documents tell two operations at one path apart by a fragment.
    const template = path.split('#', 1)[0] as string;
    const declared = declaredParameters(document, item, fields);
    const parameters = readParameters(document, template, declared, this.withheld);
    const body = method === 'HEAD' ? null : readBody(document, fields, declared);

    const named = new Map<string, Argument<unknown>>();
    const planned = parameters.map((parameter) => {
      const { plan } = parameter;
      let argument = plan.name;
      const isTaken = (): boolean =>
        named.has(argument) ||
        (argument === 'body' && body !== null) ||
        (argument !== plan.name && parameters.some((other) => other.plan.name === argument));
      while (isTaken()) argument += `_${plan.in}`;
      named.set(argument, parameter);
      return argument === plan.name ? plan : { ...plan, argument };
    });
    if (body) named.set('body', body);

    const accept = this.jsonAnswerType(fields);
    const hasPairs = planned.some((plan) => plan.in === 'query' || plan.in === 'cookie');
    const plan: RequestPlan = {
      method,
      path: template,
      parameters: planned,
      ...(body && { body: body.plan }),
      ...(accept && { accept }),
      ...(hasPairs && credentials.length > 0 && { credentials }),
    };
    const summary = textOf(fields.summary ?? item.summary);
    const paragraphs = new Set([summary, textOf(fields.description ?? item.description)].filter(Boolean));
    const description = [...paragraphs].join('\n\n') || `${method} ${template}`;
    return {
      name,
      title: summary || undefined,
      description: fields.deprecated === true ? `Deprecated. ${description}` : description,
      inputSchema: this.inputSchema(named),
      annotations: {
        readOnlyHint: isRead(method),
        destructiveHint: !isRead(method),
        idempotentHint: isRead(method) || method === 'PUT' || method === 'DELETE',
      },
      _meta: { [PLAN_KEY]: plan },
    };
  }

  private inputSchema(named: ReadonlyMap<string, Argument<unknown>>): JsonObject {
    const properties = Array.from(named, ([name, { schema, description }]): [string, Json] => {
      const converted = convertSchema(this.document, schema);
      return [name, description && isJsonObject(converted) ? { ...converted, description } : converted];
    });
    const required = [...named].flatMap(([name, argument]) => (argument.required ? name : []));
    return this.bundler.bundle({
      type: 'object',
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      additionalProperties: false,
    });
  }

  /** The type of JSON in which the operation answers a success, if any. */
  private jsonAnswerType({ produces = this.document.root.produces, responses }: JsonObject): string | undefined {
    const successes = Object.entries(objectOf(responses)).filter(([status]) => /^(2|default)/.test(status));
    const types = successes.flatMap(([, answer]) => Object.keys(objectOf(this.document.tryResolve(answer).content)));
    const json = [...types, ...listOf(produces).map(textOf)].filter((type) => isJsonType(type) && isSendable(type));
    return json.find((type) => type === 'application/json') ?? json[0];
  }
}
