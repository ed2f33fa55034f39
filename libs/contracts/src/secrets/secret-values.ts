import { looksRandom } from './looks-random';
import { namesCredential } from './names-credential';

/**
 * An operator's say over what is secret, by the name of a header, query parameter or variable in any case, or by the
 * place of a path segment, such as `/2`.
 */
export type MaskChoices = Readonly<Record<string, boolean>>;

const MIN_SECRET_LENGTH = 3;
const MIN_SEGMENT_LENGTH = 16;
/** What people put where a credential is demanded and none is needed. */
const PLACEHOLDER =
  /^(true|false|yes|off|null|none|empty|dummy|unused|test|local|default|bearer|basic|(en|dis)abled|placeholder|ollama|vllm|lm-?studio|not[-_ ]?(needed|required|used)|(sk-)?no-key(-required)?)$/i;
const SCHEME = /^(bearer|basic|token|apikey) +(?=\S+$)/i;
const FILE_PATH = /^(~|\.\.?|[A-Za-z]:)?[/\\]\.?([a-z][a-z\d_-]*|[A-Z][a-z ]+( [A-Z][a-z]+)?)([/\\][^+=]*)?$/;
/** A part of a cookie, a connection string or a JSON object. */
const PAIR = /(?<![\w.-])([\w.-]{1,64})(?:=|": ?")([^;&,"]+)/g;

function maskChoice(choices: MaskChoices, name: string): boolean | undefined {
  return Object.entries(choices).find(([chosen]) => chosen.toLowerCase() === name.toLowerCase())?.[1];
}

/**
 * What must be masked of a header, query parameter or variable: its value, if the name suggests a credential or the
 * value looks random, and any credential inside it, such as the password in a URL.
 */
export function valueSecrets(name: string, written: string, choices: MaskChoices = {}): string[] {
  const value = written.trim();
  const choice = maskChoice(choices, name);
  if (choice === false || value === '') return [];
  const url = /^[a-z][\w+.-]*:\/\/\S+$/i.test(value) ? URL.parse(value) : null;
  const inside = url
    ? urlSecrets(url)
    : [...value.matchAll(PAIR)].flatMap(([, part = '', text = '']) => judged(part, text.trim()));
  const own = choice ? withoutScheme(value) : url && !namesCredential(name) ? [] : judged(name, value);
  return [...new Set([...own, ...inside])];
}

/** What must be masked of a URL's user-info, path and query, both as written and decoded. */
export function urlSecrets(url: URL, choices: MaskChoices = {}): string[] {
  const { username, password } = url;
  const segments = url.pathname.split('/').filter((segment, place) => isSecretSegment(segment, place, choices));
  const inQuery = url.search
    .slice(1)
    .split('&')
    .flatMap((pair) => {
      const equals = pair.indexOf('=');
      const [name, value] = [decoded(pair.slice(0, Math.max(equals, 0)).replaceAll('+', ' ')), pair.slice(equals + 1)];
      const isSecret = maskChoice(choices, name) ?? judged(name, decoded(value)).length > 0;
      return isSecret ? [value, value.replaceAll('+', ' '), ...withoutScheme(decoded(value))] : [];
    });
  // A user name with no password is itself the credential.
  const userInfo = [...judged(password ? 'user' : 'token', username), ...judged('password', password)];
  return [...new Set([...userInfo, ...segments, ...inQuery].flatMap((part) => [part, decoded(part)]))].filter(Boolean);
}

/** `place` counts from 1, as in `pathname.split('/')`. */
export function isSecretSegment(segment: string, place: number, choices: MaskChoices): boolean {
  if (segment === '') return false;
  return choices[`/${place}`] ?? (segment.length >= MIN_SEGMENT_LENGTH && looksRandom(decoded(segment)));
}

function judged(name: string, value: string): string[] {
  const isSecret = namesCredential(name) || SCHEME.test(value) || (looksRandom(value) && !FILE_PATH.test(value));
  if (!isSecret) return [];
  return withoutScheme(value).filter((secret) => secret.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(secret));
}

/** The value, and also what follows its `Bearer`. */
function withoutScheme(value: string): string[] {
  return SCHEME.test(value) ? [value, value.replace(SCHEME, '')] : [value];
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
