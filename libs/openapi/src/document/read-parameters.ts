import type { Json, JsonObject } from '@toolgate/exact-json';
import { isJsonType } from '../plan/media-types';
import { PLACEHOLDER, type Location, type ParameterPlan, type Serialization, type Style } from '../plan/request-plan';
import { isReservedName, placeOf } from '../plan/reserved-names';
import { listOf, objectOf, textOf, type ApiDocument } from './api-document';
import { quoted, Unsupported } from './problems';

/** One argument of a tool. Its schema is as the document has it. */
export interface Argument<Plan> {
  plan: Plan;
  schema: Json | undefined;
  description: string;
  required: boolean;
}

/** In the order in which they keep a name that several have. Each has its default style first. */
const STYLES: Record<Location, readonly Style[]> = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
};
const LOCATIONS = Object.keys(STYLES) as Location[];

const COLLECTION_FORMATS = new Map<unknown, Style>([
  ['ssv', 'spaceDelimited'],
  ['tsv', 'tabDelimited'],
  ['pipes', 'pipeDelimited'],
]);

/** A path's parameters, and then the operation's own, which replace those of the same name and location. */
export function declaredParameters(document: ApiDocument, item: JsonObject, operation: JsonObject): JsonObject[] {
  const all = [...listOf(item.parameters), ...listOf(operation.parameters)].map((each) => document.resolve(each));
  const keyOf = ({ in: at, name }: JsonObject): string =>
    at === 'header' ? placeOf(at, textOf(name)) : `${textOf(at)} ${textOf(name)}`;
  return [...new Map(all.map((parameter) => [keyOf(parameter), parameter])).values()];
}

/** The parameters that a model may set. `withheld` holds the places of those that it may not. */
export function readParameters(
  document: ApiDocument,
  path: string,
  declared: readonly JsonObject[],
  withheld: ReadonlySet<string>,
): Argument<ParameterPlan>[] {
  const inPath = [...new Set(Array.from(path.matchAll(PLACEHOLDER), ([, name]) => name))].map(
    (name) => declared.find((each) => each.in === 'path' && each.name === name) ?? { name, in: 'path', type: 'string' },
  );
  const bodily: unknown[] = document.version === '2.0' ? ['body', 'formData'] : [];
  return [...inPath, ...declared.filter((each) => each.in !== 'path' && !bodily.includes(each.in))]
    .flatMap((parameter) => {
      const [name, location] = [textOf(parameter.name), parameter.in as Location];
      if (name === '') throw new Unsupported('one of its parameters has no name');
      if (!LOCATIONS.includes(location)) {
        throw new Unsupported(
          `its parameter ${quoted(name)} is in ${quoted(textOf(parameter.in))}, which is not supported`,
        );
      }
      if (isReservedName(location, name) || withheld.has(placeOf(location, name))) return [];
      if ((location === 'header' || location === 'cookie') && !/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
        throw new Unsupported(`${quoted(name)} is not a legal name for a ${location}`);
      }
      return readParameter(document, parameter, name, location);
    })
    .sort((a, b) => LOCATIONS.indexOf(a.plan.in) - LOCATIONS.indexOf(b.plan.in));
}

function readParameter(
  document: ApiDocument,
  parameter: JsonObject,
  name: string,
  location: Location,
): Argument<ParameterPlan> {
  const [mediaType = '', media] = Object.entries(objectOf(parameter.content))[0] ?? [];
  const serialization: Serialization = isJsonType(mediaType)
    ? { style: 'json', explode: false }
    : serializationOf(document, parameter, location);
  return {
    plan: { name, in: location, ...serialization },
    // In Swagger a parameter is its own schema.
    schema: parameter.schema ?? (media === undefined ? parameter : objectOf(media).schema),
    description: textOf(parameter.description),
    required: location === 'path' || parameter.required === true,
  };
}

/** Of a parameter, or of a form's field, which is written as a query's. */
export function serializationOf(document: ApiDocument, parameter: JsonObject, location: Location): Serialization {
  const styles = STYLES[location];
  const usual = styles[0] as Style;
  if (document.version === '2.0') {
    const { collectionFormat } = parameter;
    return { style: COLLECTION_FORMATS.get(collectionFormat) ?? usual, explode: collectionFormat === 'multi' };
  }
  const style = (textOf(parameter.style) || usual) as Style;
  // Generators write `simple` in a query and `form` in a header, and mean a list with commas.
  if (style !== 'simple' && style !== 'form' && !styles.includes(style)) {
    throw new Unsupported(`the style ${quoted(style)} is not defined for a ${location}`);
  }
  return {
    style: styles.includes(style) ? style : usual,
    explode: typeof parameter.explode === 'boolean' ? parameter.explode : style === 'form',
    ...(parameter.allowReserved === true && location === 'query' && { allowReserved: true }),
  };
}
