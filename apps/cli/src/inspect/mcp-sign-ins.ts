import type { McpSignIn, RevokedSignIns } from '@toolgate/contracts';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import type { Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { toTheSecond } from './call-columns';
import { printList, type ListOptions } from './print-list';

export type SignInsOptions = ListOptions & { user?: string };

const ROUTE = 'mcp-sign-ins';

const COLUMNS: Columns<McpSignIn> = {
  'SIGNED IN': ({ created_at }) => toTheSecond(created_at),
  ID: ({ id }) => id,
  USER: ({ user }) => user,
  ISSUER: ({ issuer }) => issuer,
  CLIENT: ({ client_name }) => client_name,
  REDIRECT: ({ redirect_uri }) => redirect_uri,
};

export function listSignIns(options: SignInsOptions): Promise<void> {
  const filters = { user: options.user };
  return printList({ route: ROUTE, filters, columns: COLUMNS, whenEmpty: 'Nobody is signed in.' }, options);
}

export async function revokeSignIn(id: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  await admin.send('DELETE', `${path}/${ROUTE}/${pathName("A sign-in's id", id)}`);
  report({ revoked: 1 }, options);
}

export async function signOutUser(user: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const query = new URLSearchParams({ user }).toString();
  report(await admin.send<RevokedSignIns>('DELETE', `${path}/${ROUTE}?${query}`), options);
}

function report(result: RevokedSignIns, { json }: RemoteOptions): void {
  if (json) printJson(result);
  else printLines([`Revoked ${result.revoked} sign-in${result.revoked === 1 ? '' : 's'}.`]);
}
