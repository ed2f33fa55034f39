export { canonicalJson } from './canonical-json';
export { isJsonObject, JsonError, MAX_JSON_DEPTH, type Json, type JsonObject } from './json';
export { memberTexts } from './member-texts';
export { parseArguments, type Arguments } from './parse-arguments';
export { parseJson, tryParseJson } from './parse-json';
export { stringifyJson } from './stringify-json';
