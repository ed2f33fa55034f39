import type { MemberSession, SignIn } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { fieldRefusal } from '../admin-api/admin-client';
import { mapValues } from '../config-file/map-values';
import { literal, Variables } from '../config-file/variables';
import { toTheSecond } from '../inspect/call-columns';
import { printList, type ListOptions } from '../inspect/print-list';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import type { Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';
import { printableYaml } from '../terminal/printable-yaml';
import { writeOutput } from '../terminal/write-output';
import { FileError, type Problem } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';
import { readUserFile } from '../user-file/read-user-file';

const PATH = '/sign-in';

const COLUMNS: Columns<MemberSession> = {
  ID: ({ id }) => id,
  MEMBER: ({ member_id }) => member_id,
  NAME: ({ name }) => name,
  ROLES: ({ grants }) => grants.map(({ role, tenant }) => `${role} in ${tenant}`).join(', '),
  EXPIRES: ({ expires_at }) => toTheSecond(expires_at),
};

export async function showSignIn(options: RemoteOptions): Promise<void> {
  const { admin } = await connect(options);
  const settings = await admin.send<JsonObject>('GET', PATH);
  if (options.json) return printJson(settings);
  const file = mapValues(settings, (value) => (typeof value === 'string' ? literal(value) : value)) as JsonObject;
  await writeOutput([printableYaml(file)], undefined);
}

export async function applySignIn(path: string, options: RemoteOptions): Promise<void> {
  const file = await readUserFile(path);
  const variables = new Variables(process.env);
  const body = settingsIn(file, variables);
  const { admin } = await connect(options);
  const saved = await admin.send<SignIn>('PUT', PATH, body).catch((error: unknown) => {
    const refusal = fieldRefusal(error);
    if (!refusal) throw error;
    const { field, message } = refusal;
    throw new FileError(path, [{ line: file.lineOf(field), field, message: variables.hide(message) }]);
  });
  if (options.json) return printJson(saved);
  for (const warning of saved.warnings ?? []) console.error(printable(`Warning: ${warning}`));
  printLines([printable(`Single sign-on is on. Its redirect URI is ${saved.redirect_uri}`)]);
}

export async function turnOffSignIn(options: RemoteOptions): Promise<void> {
  await (await connect(options)).admin.send('DELETE', PATH);
  if (options.json) return printJson({ deleted: true });
  printLines(['Single sign-on is off, and every session has ended.']);
}

export function listSessions(options: ListOptions): Promise<void> {
  return printList(
    { route: `${PATH}/sessions`, filters: {}, columns: COLUMNS, whenEmpty: 'Nobody is signed in.' },
    options,
  );
}

export async function revokeSession(id: string, options: RemoteOptions): Promise<void> {
  await (await connect(options)).admin.send('DELETE', `${PATH}/sessions/${pathName('The id', id)}`);
  if (options.json) return printJson({ revoked: id });
  printLines([`${id} is signed out.`]);
}

/** A group or a client id that YAML reads as a number is sent as it was typed. */
function settingsIn(file: UserFile, variables: Variables): JsonObject {
  const problems: Problem[] = [];
  const settings: Json = mapValues(file.value, (item, field) => {
    if (typeof item !== 'string')
      return item === null || field === 'session_seconds' ? item : (file.typed(field) ?? item);
    return variables.expand(item, (message) => problems.push({ line: file.lineOf(field), field, message }));
  });
  if (!isJsonObject(settings))
    throw new FileError(file.path, [{ message: 'must have the fields issuer and client_id' }]);
  if (problems.length > 0) throw new FileError(file.path, problems);
  return settings;
}
