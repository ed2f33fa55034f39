import { SettingsError } from '@toolgate/contracts';

export interface DatabaseUrl {
  /** For `pg`. It names no schema, since a pooler would refuse that as a start-up parameter. */
  connectionString: string;
  /** From `?schema=`. It is created if it is missing. */
  schema?: string;
  /** From `?search_path=` or `?options=-c search_path=`. */
  searchPath?: string;
}

/** In `options`, a backslash keeps a space in a value. */
const SEARCH_PATH_OPTION = /(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)/;

const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|UNABLE_TO_GET_ISSUER_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

export function readDatabaseUrl(url: string): DatabaseUrl {
  const [address] = url.split('?', 1) as [string];
  const query = new URLSearchParams(url.slice(address.length));
  const take = (name: string): string | undefined => {
    const value = query.get(name);
    query.delete(name);
    return value || undefined;
  };
  const options = take('options') ?? '';
  const otherOptions = options.replace(SEARCH_PATH_OPTION, '').trim();
  if (otherOptions) query.set('options', otherOptions);
  const searchPath = take('search_path') ?? SEARCH_PATH_OPTION.exec(options)?.[1]?.replace(/\\(.)/g, '$1');
  const schema = take('schema');
  // `pg` checks the certificate in these modes too, but prints a long warning that a later version will not.
  if (!query.has('uselibpqcompat') && ['prefer', 'require', 'verify-ca'].includes(query.get('sslmode') ?? '')) {
    query.set('sslmode', 'verify-full');
  }
  return { connectionString: query.size > 0 ? `${address}?${query.toString()}` : address, schema, searchPath };
}

export function explainConnectError(error: NodeJS.ErrnoException): SettingsError {
  return new SettingsError(`DATABASE_URL: could not connect to Postgres ${causeOf(error)}`);
}

function causeOf({ code = '', message, path, syscall }: NodeJS.ErrnoException): string {
  if (UNKNOWN_AUTHORITY.test(code)) {
    return `(${code}). Add sslrootcert=FILE to the URL, with the certificate of the authority that signed the server's.`;
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return `(${code}). Its certificate is for another host name.`;
  if (syscall === 'open') return `(${code}). The file ${path} cannot be read.`;
  // The message of a socket's error adds only the address. That of a server says what it refuses.
  return `(${/^E[A-Z_]+$/.test(code) ? code : message})`;
}
