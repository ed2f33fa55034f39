import type { UserConnection } from '@toolgate/contracts';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import type { Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { toTheSecond } from './call-columns';
import { printList, type ListOptions } from './print-list';

export type ConnectionsOptions = ListOptions & { source?: string; user?: string };

const COLUMNS: Columns<UserConnection> = {
  SINCE: ({ created_at }) => toTheSecond(created_at),
  ID: ({ id }) => id,
  SOURCE: ({ source }) => source,
  STATUS: ({ status }) => status,
  USER: ({ user }) => user,
  'KNOWN BY': ({ issuer, key }) => (issuer === null ? (key === null ? 'member' : `key ${key}`) : `issuer ${issuer}`),
};

export function listConnections(options: ConnectionsOptions): Promise<void> {
  const filters = { source: options.source, user: options.user };
  return printList(
    { route: 'connections', filters, columns: COLUMNS, whenEmpty: 'There are no connections.' },
    options,
  );
}

export async function revokeConnection(id: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  await admin.send('DELETE', `${path}/connections/${pathName("A connection's id", id)}`);
  if (options.json) return printJson({ id, revoked: true });
  printLines([`Revoked ${id}`]);
}
