import { randomBytes } from 'node:crypto';
import { isJsonObject, memberTexts, stringifyJson, type Arguments, type Json } from '@toolgate/exact-json';
import { isJsonType } from '../plan/media-types';
import type { BodyPlan, FieldPlan } from '../plan/request-plan';
import { ArgumentError } from './argument-error';
import { joinPairs, membersOf, percentEncode, plainText, toPairs, verbatim, type Pair } from './serialize';

export interface Body {
  contentType: string;
  content: string | Uint8Array;
}

const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)?(?:;[\w-]+=[\w.-]+)*;base64,/;

/** Undefined if the call gives none. */
export function buildBody({ kind, contentType, fields = [] }: BodyPlan, args: Arguments): Body | undefined {
  const { body } = args.value;
  if (body === undefined) return undefined;
  if (kind === 'json') return { contentType, content: memberTexts(args.text).get('body') as string };
  if (body === null) return undefined;
  if (kind === 'text') return { contentType, content: plainText(body) };
  if (kind === 'file') return { contentType, content: readFile('body', body).content };

  if (!isJsonObject(body)) throw new ArgumentError('body', 'must be an object');
  const plans = new Map(fields.map((field) => [field.name, field]));
  const given = membersOf(body).map(([name, value]): [FieldPlan, Json] => [plans.get(name) ?? { name }, value]);
  for (const [field, value] of given.filter(([{ explode }]) => explode)) {
    // A rule that reads one field must not be passed by a member of another.
    const names = fieldPairs(field, value, verbatim).map(([name]) => name);
    const twin = names.find((name) => name !== field.name && (plans.has(name) || Object.hasOwn(body, name)));
    if (twin !== undefined) throw new ArgumentError(`body.${field.name}`, `may not set '${twin.slice(0, 200)}'`);
  }
  if (kind === 'multipart') return multipart(given);
  const pairs = given.flatMap(([field, value]) => fieldPairs(field, value, percentEncode));
  // A form's reader decodes a value before it splits a list, and a strict one refuses a bare comma.
  return { contentType, content: joinPairs(pairs, '&').replaceAll(',', '%2C') };
}

/** With no style, a list is repeated and an object is JSON. */
function fieldPairs(field: FieldPlan, value: Json, encode: (text: string) => string): Pair[] {
  const { name, style, explode = false, contentType = '' } = field;
  if (style) return toPairs(name, value, { style, explode }, encode);
  const isJson = isJsonObject(value) || (isJsonType(contentType) && typeof value !== 'string');
  return toPairs(name, value, { style: isJson ? 'json' : 'form', explode: true }, encode);
}

function multipart(given: readonly [FieldPlan, Json][]): Body {
  const boundary = `toolgate-${randomBytes(16).toString('hex')}`;
  const quote = (name: string): string => `"${name.replace(/["\\\r\n]/g, percentEncode)}"`;
  const part = (name: string, { content, contentType }: Body, filename?: string): Buffer[] => {
    const disposition = `form-data; name=${quote(name)}${filename ? `; filename=${quote(filename)}` : ''}`;
    const head = `--${boundary}\r\nContent-Disposition: ${disposition}\r\n${contentType && `Content-Type: ${contentType}\r\n`}`;
    return [`${head}\r\n`, content, '\r\n'].map((piece) => Buffer.from(piece));
  };
  const parts = given.flatMap(([field, value]) => {
    const items = Array.isArray(value) ? value : [value];
    if (field.file) {
      return items.flatMap((item) => {
        const { content, contentType } = readFile(`body.${field.name}`, item);
        const type = contentType || (field.contentType ?? 'application/octet-stream');
        return part(field.name, { content, contentType: type }, field.name);
      });
    }
    const contentType = field.contentType ?? (!field.style && items.some(isJsonObject) ? 'application/json' : '');
    return fieldPairs(field, value, verbatim).flatMap(([name, content]) => part(name, { content, contentType }));
  });
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    content: Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]),
  };
}

/** Its `contentType` is empty unless a data URL names one. */
function readFile(argument: string, value: Json): Body {
  const text = typeof value === 'string' ? value : stringifyJson(value);
  const [prefix, contentType = ''] = DATA_URL.exec(text) ?? [];
  if (prefix === undefined) return { content: text, contentType };
  const base64 = text.slice(prefix.length);
  if (/[^\w+/=\s-]/.test(base64)) throw new ArgumentError(argument, 'is a data URL whose data is not base64');
  return { content: Buffer.from(base64, 'base64'), contentType };
}
