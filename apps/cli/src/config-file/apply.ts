import { FORCE_HINT, type ConfigDiff } from '@toolgate/contracts';
import type { Json } from '@toolgate/exact-json';
import { AdminError, fieldRefusal } from '../admin-api/admin-client';
import { connect, type RemoteOptions } from '../remote/connect';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';
import { FileError } from '../user-file/file-error';
import { readUserFile } from '../user-file/read-user-file';
import { checkConfig } from './check-config';
import { describeChanges, type Change } from './describe-changes';
import { readDocumentFiles } from './document-files';
import { mapValues } from './map-values';
import { Variables } from './variables';

export type ApplyOptions = RemoteOptions & { dryRun?: boolean; force?: boolean };

export async function apply(path: string, options: ApplyOptions): Promise<void> {
  const file = await readUserFile(path);
  await readDocumentFiles(file);
  const variables = new Variables(process.env);
  const { tenant: named, ...document } = checkConfig(file, variables);
  const remote = await connect({ ...options, tenant: options.tenant ?? named });
  const { dryRun = false, force = false } = options;

  const diff = await remote.admin
    .send<ConfigDiff>('PUT', `${remote.path}/config?dry_run=${dryRun}&force=${force}`, document)
    .catch((error: unknown) => {
      const refusal = fieldRefusal(error);
      if (!refusal) throw error;
      const { field, message } = refusal;
      const isDenied = error instanceof AdminError && error.status === 403;
      const hint = isDenied ? '. A new tenant takes its egress from create_with.' : '';
      const shown = variables.hide(message).replace(FORCE_HINT, 'To apply it as it is, add --force.');
      throw new FileError(path, [{ line: file.lineOf(field), field, message: shown + hint }]);
    });

  const withoutSecrets = (side: Change['after']): Change['after'] =>
    mapValues(side as Json, (value) => (typeof value === 'string' ? variables.hide(value) : value)) as Change['after'];
  const changes = diff.changes.map((change) => ({
    ...change,
    before: withoutSecrets(change.before),
    after: withoutSecrets(change.after),
  }));
  const warnings = (diff.warnings ?? []).map((warning) => variables.hide(warning));
  if (options.json)
    return printJson({ tenant: remote.tenant, dry_run: dryRun, changes, ...(warnings.length > 0 && { warnings }) });
  for (const warning of warnings) console.error(printable(`Warning: ${warning}`));
  if (changes.length === 0) return printLines([`No changes: the tenant '${remote.tenant}' matches the file.`]);
  const summary = dryRun ? 'Dry run: nothing was changed in' : 'Applied to';
  printLines([...describeChanges(changes), `${summary} the tenant '${remote.tenant}'.`]);
}
