import type { Erasure } from '@toolgate/contracts';
import { CommandError, USAGE } from '../command-error';
import { connect, type RemoteOptions } from '../remote/connect';
import { printJson, printLines } from '../terminal/print';

export type EraseOptions = RemoteOptions & { yes?: boolean };

export async function eraseUser(user: string, options: EraseOptions): Promise<void> {
  if (!options.yes) throw new CommandError('An erasure cannot be undone. Add --yes to go ahead.', USAGE);
  const { admin, path } = await connect(options);
  const erasure = await admin.send<Erasure>('POST', `${path}/erasures`, { user });
  if (options.json) return printJson(erasure);
  const { id, calls, warnings = [] } = erasure;
  printLines([
    `Erased the user, with ${calls} call${calls === 1 ? '' : 's'} in the log. The erasure's id is ${id}.`,
    ...warnings.map((warning) => `Warning: ${warning}`),
  ]);
}
