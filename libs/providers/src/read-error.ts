import type { EgressResponse } from '@toolgate/egress';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

/** The status for each code or type, for an error that comes inside a stream or a 200. */
const STATUS_BY_NAME: readonly (readonly [RegExp, number])[] = [
  [/rate.?limit|quota|too_many_requests|resource_exhausted/i, 429],
  [/overloaded/i, 529],
  [/authentication|invalid_api_key|unauthenticated/i, 401],
  [/permission/i, 403],
  [/not_found/i, 404],
  [/request_too_large/i, 413],
  [/context_(length|size|window)|^invalid_|bad_?request|content_(filter|policy)|_policy$|^unsupported_|too_long/i, 400],
];

/** Mistral and servers built on FastAPI give a list of faults, or an object that holds one, in place of text. */
export function errorMessage({ message, detail, error }: JsonObject): string | undefined {
  for (const said of [message, detail, error]) {
    const text = isJsonObject(said) ? errorMessage(said) : Array.isArray(said) ? said.map(faultText).join('; ') : said;
    if (typeof text === 'string' && text !== '') return text;
  }
  return undefined;
}

/** Its `input` is left out, since that can be the whole conversation. */
function faultText(fault: Json): string {
  const { loc, msg, message = msg }: JsonObject = isJsonObject(fault) ? fault : { message: fault };
  const steps = Array.isArray(loc) ? loc.filter((step) => typeof step === 'string' || typeof step === 'number') : [];
  return [steps.join('.'), typeof message === 'string' && message].filter(Boolean).join(': ');
}

export function errorStatus({ code, status, status_code, type }: JsonObject): number | undefined {
  const given = [code, status, status_code].map(Number).find((n) => Number.isInteger(n) && n >= 400 && n < 600);
  if (given !== undefined) return given;
  const names = [code, status, type].filter((name) => typeof name === 'string');
  return names.map((name) => STATUS_BY_NAME.find(([words]) => words.test(name))?.[1]).find(Boolean);
}

/** Gemini asks for a wait in its body, and OpenAI, inside a stream, only in its message. */
export function retryAfterSeconds(
  headers: EgressResponse['headers'],
  { details }: JsonObject,
  message: string,
): number | undefined {
  const after = String(headers['retry-after']);
  const delay = (Array.isArray(details) ? details.filter(isJsonObject) : []).find(
    (each) => each.retryDelay,
  )?.retryDelay;
  const [, amount, unit] = /(?:try again|retry) (?:in|after) ([\d.]{1,20}) ?(ms|s)/i.exec(message) ?? [];
  const seconds = [
    Number(after),
    (Date.parse(after) - Date.now()) / 1000,
    Number(headers['retry-after-ms']) / 1000,
    typeof delay === 'string' ? parseFloat(delay) : NaN,
    Number(amount) / (unit === 'ms' ? 1000 : 1),
  ].find(Number.isFinite);
  return seconds === undefined ? undefined : Math.max(0, Math.ceil(seconds));
}
