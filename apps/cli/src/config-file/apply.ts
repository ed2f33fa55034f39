import type { ConfigDiff, ConfigDocument, TenantInput } from '@toolgate/contracts';
import type { Json } from '@toolgate/exact-json';
import { AdminError } from '../admin-client';
import { connect, type Remote, type RemoteOptions } from '../remote/connect';
import { fieldRefusal } from '../remote/field-refusal';
import { printJson, printLines } from '../terminal/print';
import { FileError } from '../user-file/file-error';
import { readUserFile } from '../user-file/read-user-file';
import { checkConfig } from './check-config';
import { describeChanges, type Change } from './describe-changes';
import { mapValues } from './map-values';
import { Variables } from './variables';

export type ApplyOptions = RemoteOptions & { dryRun?: boolean };

export async function apply(path: string, options: ApplyOptions): Promise<void> {
  const file = await readUserFile(path);
  const variables = new Variables(process.env);
  const { tenant: named, create_with: settings, ...document } = checkConfig(file, variables);
  const remote = await connect({ ...options, tenant: options.tenant ?? named });
  const { dryRun = false } = options;

  const made = await putDocument(remote, document, dryRun)
    .catch((error: unknown) => {
      if (error instanceof AdminError && error.status === 404) return createTenant(remote, settings, document, dryRun);
      throw error;
    })
    .catch((error: unknown) => {
      const refusal = fieldRefusal(error);
      if (!refusal) throw error;
      const { field, message } = refusal;
      throw new FileError(path, [{ line: file.lineOf(field), field, message: variables.hide(message) }]);
    });

  const hidden = (side: Change['after']): Change['after'] =>
    mapValues(side as Json, (value) => (typeof value === 'string' ? variables.hide(value) : value)) as Change['after'];
  const changes = made.map((change) => ({ ...change, before: hidden(change.before), after: hidden(change.after) }));
  if (options.json) return printJson({ tenant: remote.tenant, dry_run: dryRun, changes });
  if (changes.length === 0) return printLines([`No changes: the tenant '${remote.tenant}' matches the file.`]);
  const summary = dryRun ? 'Dry run: nothing was changed in' : 'Applied to';
  printLines([...describeChanges(changes), `${summary} the tenant '${remote.tenant}'.`]);
}

async function putDocument({ admin, path }: Remote, document: ConfigDocument, dryRun: boolean): Promise<Change[]> {
  return (await admin.send<ConfigDiff>('PUT', `${path}/config?dry_run=${dryRun}`, document)).changes;
}

async function createTenant(
  remote: Remote,
  settings: TenantInput,
  document: ConfigDocument,
  dryRun: boolean,
): Promise<Change[]> {
  const { admin, tenant, path } = remote;
  // A 404 from anything but a policy app, such as a gateway, must not pass for a missing tenant.
  await admin.send('GET', '/tenants?limit=1');
  const plan = await (await import('./plan-new-tenant')).planNewTenant(tenant, settings, document);
  if (dryRun) return plan;
  await admin.send('PUT', path, settings);
  try {
    return [...plan.slice(0, 1), ...(await putDocument(remote, document, false))];
  } catch (error) {
    console.error(`The tenant '${tenant}' was created, and is still empty.`);
    throw error;
  }
}
