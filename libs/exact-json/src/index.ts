export { canonicalJson, emitCanonicalJson, roundedCanonicalJson } from './canonical-json';
export { compareNumbers, type JsonNumber } from './compare-numbers';
export { countValues } from './count-values';
export { Decimal, decimalParts, fitsDouble, literalParts } from './decimal';
export {
  isJsonObject,
  JsonError,
  MAX_JSON_DEPTH,
  MAX_JSON_VALUES,
  TooManyValues,
  type Json,
  type JsonObject,
} from './json';
export { itemTexts, memberTexts } from './member-texts';
export { parseArguments, type Arguments } from './parse-arguments';
export { parseJson, parseLimitedJson, tryParseJson } from './parse-json';
export { roundDecimals } from './round-decimals';
export { stringifyJson } from './stringify-json';
