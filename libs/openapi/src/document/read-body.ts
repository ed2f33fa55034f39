import type { Json, JsonObject } from '@toolgate/exact-json';
import { bareType, isJsonType, isSendable } from '../plan/media-types';
import type { BodyPlan, FieldPlan } from '../plan/request-plan';
import { listOf, objectOf, textOf, type ApiDocument } from './api-document';
import { quoted, Unsupported } from './problems';
import { serializationOf, type Argument } from './read-parameters';

const JSON_TYPE = 'application/json';
const FORM_TYPE = 'application/x-www-form-urlencoded';
const MULTIPART_TYPE = 'multipart/form-data';

/** Best first, for an operation that takes several types. */
const KINDS: readonly BodyPlan['kind'][] = ['json', 'form', 'multipart', 'text', 'file'];

const FILE_ADVICE = "the file's text, or its bytes as a base64 data: URL";

/** An operation's body, in the type that suits a model best. Null if it has none. */
export function readBody(
  document: ApiDocument,
  operation: JsonObject,
  declared: readonly JsonObject[],
): Argument<BodyPlan> | null {
  const body = document.version === '2.0' ? swaggerBody(document, operation, declared) : operation.requestBody;
  const { content, description, required } = document.resolve(body);
  const offered = Object.entries(objectOf(content));
  if (offered.length === 0) return null;

  const rank = ({ kind, type }: { kind: BodyPlan['kind']; type: string }): number =>
    KINDS.indexOf(kind) * 2 + (bareType(type) === JSON_TYPE ? 0 : 1);
  const [best] = offered
    .flatMap(([type, media]) => {
      const kind = kindOf(document, type, objectOf(media).schema);
      return kind ? { kind, type, media: objectOf(media) } : [];
    })
    .sort((a, b) => rank(a) - rank(b));
  if (!best) {
    const types = quoted(offered.map(([type]) => type).join(', '));
    throw new Unsupported(`its body is an object of the type ${types}, and only JSON and forms can be written`);
  }

  const { kind, type, media } = best;
  const isForm = kind === 'form' || kind === 'multipart';
  const fields = isForm ? readFields(document, media, kind) : [];
  const files = fields.flatMap(({ name, file }) => (file ? name : []));
  const advice =
    kind === 'file' ? `Give ${FILE_ADVICE}.` : files.length > 0 && `For ${files.join(', ')}, give ${FILE_ADVICE}.`;
  const fallback = { json: JSON_TYPE, text: 'text/plain', file: 'application/octet-stream' };
  const given = isSendable(type) ? type : isForm ? '' : fallback[kind];
  return {
    plan: { kind, contentType: isForm ? bareType(type) : given, ...(fields.length > 0 && { fields }) },
    schema:
      kind === 'file'
        ? { type: 'string' }
        : (media.schema ?? (kind === 'json' ? {} : { type: isForm ? 'object' : 'string' })),
    description: [textOf(description), advice].filter(Boolean).join('\n\n'),
    required: required === true,
  };
}

function kindOf(document: ApiDocument, type: string, given: Json | undefined): BodyPlan['kind'] | null {
  const bare = bareType(type);
  if (isJsonType(type)) return 'json';
  if (bare === FORM_TYPE) return 'form';
  if (bare === MULTIPART_TYPE) return 'multipart';
  const schema = document.tryResolve(given);
  if (isFile(schema)) return 'file';
  if (bare === '*/*' || bare === 'application/*') return 'json';
  if (bare.startsWith('multipart/') || (given !== undefined && !isText(schema))) return null;
  return /^text\/|[/+](xml|yaml|x-ndjson|graphql)$/.test(bare) ? 'text' : 'file';
}

function isText(schema: JsonObject): boolean {
  const isStructured = ['properties', 'items', 'allOf', 'anyOf', 'oneOf'].some((keyword) => keyword in schema);
  return schema.type === undefined ? !isStructured : [schema.type].flat().includes('string');
}

function isFile({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  return type === 'file' || format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined);
}

function readFields(document: ApiDocument, media: JsonObject, kind: 'form' | 'multipart'): FieldPlan[] {
  const encodings = new Map(Object.entries(objectOf(media.encoding)));
  const properties = propertiesOf(document, media.schema, new Set());
  const fields = [...new Set([...properties.keys(), ...encodings.keys()])].map((name): FieldPlan => {
    const encoding = objectOf(encodings.get(name));
    const property = document.tryResolve(properties.get(name));
    const file = kind === 'multipart' && (isFile(property) || isFile(document.tryResolve(property.items)));
    const contentType = (textOf(encoding.contentType ?? property.contentMediaType).split(',')[0] as string).trim();
    const isStyled = ['style', 'explode', 'allowReserved', 'collectionFormat'].some((field) => field in encoding);
    return {
      name,
      ...(isStyled && !file && serializationOf(document, encoding, 'query')),
      ...(isSendable(contentType) && { contentType }),
      ...(file && { file }),
    };
  });
  // The members of an exploded object must not pass for other fields, so then every name is needed.
  const spreads = fields.some(({ style, explode }) => explode && style !== 'deepObject');
  return spreads ? fields : fields.filter((field) => Object.keys(field).length > 1);
}

/** With those of the schemas that it combines. */
function propertiesOf(
  document: ApiDocument,
  given: Json | undefined,
  seen: Set<unknown>,
): Map<string, Json | undefined> {
  const identity = objectOf(given).$ref ?? given;
  if (seen.has(identity)) return new Map();
  seen.add(identity);
  const { properties, allOf, anyOf, oneOf } = document.resolve(given);
  const combined = [allOf, anyOf, oneOf].flatMap(listOf).flatMap((part) => [...propertiesOf(document, part, seen)]);
  return new Map([...combined, ...Object.entries(objectOf(properties))]);
}

/** Swagger's `body` parameter, or its `formData` parameters, as the request body of OpenAPI 3. */
function swaggerBody(document: ApiDocument, operation: JsonObject, declared: readonly JsonObject[]): JsonObject {
  const consumes = listOf(operation.consumes ?? document.root.consumes).map(textOf);
  const whole = declared.find((parameter) => parameter.in === 'body');
  if (whole) {
    const types = consumes.length > 0 ? consumes : [JSON_TYPE];
    return { ...whole, content: Object.fromEntries(types.map((type) => [type, { schema: whole.schema }])) };
  }
  const fields = declared.filter((parameter) => parameter.in === 'formData');
  if (fields.length === 0) return {};
  const takes = (type: string): boolean => consumes.some((each) => bareType(each) === type);
  const isMultipart = fields.some(isFile) || (takes(MULTIPART_TYPE) && !takes(FORM_TYPE));
  const byName = (chosen: readonly JsonObject[], value: (field: JsonObject) => Json): JsonObject =>
    Object.fromEntries(chosen.map((field) => [textOf(field.name), value(field)]));
  const required = fields.flatMap((field) => (field.required === true ? textOf(field.name) : []));
  const media = {
    schema: { type: 'object', properties: byName(fields, (field) => field), required },
    encoding: byName(
      fields.filter(({ type }) => type === 'array'),
      ({ collectionFormat = 'csv' }) => ({ collectionFormat }),
    ),
  };
  return { required: required.length > 0, content: { [isMultipart ? MULTIPART_TYPE : FORM_TYPE]: media } };
}
