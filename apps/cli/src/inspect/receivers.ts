import type { DeliveryStatus, DeliveryTest } from '@toolgate/contracts';
import { connect, type RemoteOptions } from '../remote/connect';
import { table, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';
import { toTheSecond } from './call-columns';

export const lastError = ({ last_error }: Pick<DeliveryStatus, 'last_error'>): string | null =>
  last_error && `${toTheSecond(last_error.time)} ${last_error.message}`;

/** Prints each sink or webhook, joined with its status. */
export async function listReceivers<Row extends { name: string }>(
  kind: 'sinks' | 'webhooks',
  options: RemoteOptions,
  columns: Columns<Row>,
): Promise<void> {
  const { admin, path } = await connect(options);
  const rows: Row[] = [];
  for (const receiver of await admin.list<Row>(`${path}/${kind}`)) {
    rows.push({ ...receiver, ...(await admin.send<object>('GET', `${path}/${kind}/${receiver.name}/status`)) });
  }
  if (options.json) return printJson({ data: rows });
  if (rows.length === 0) return console.error(`There are no ${kind}.`);
  printLines(table(rows, columns));
}

/** `route` is that of a sink or webhook, within its tenant. */
export async function testReceiver(route: string, passed: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const result = await admin.send<DeliveryTest>('POST', `${path}/${route}/test`);
  if (result.problem !== null) process.exitCode = 1;
  if (options.json) return printJson(result);
  console.log(result.problem === null ? `OK: ${passed}` : `FAILED: ${printable(result.problem)}`);
}
