import type { Sink, SinkStatus, SinkTest } from '@toolgate/contracts';
import { toTheSecond } from '../inspect/call-columns';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import { table, type Columns } from '../terminal/layout';
import { printJson, printLines } from '../terminal/print';
import { printable } from '../terminal/printable';

type Row = Sink & SinkStatus;

const COLUMNS: Columns<Row> = {
  SINK: ({ name }) => name,
  KIND: ({ kind }) => kind,
  STATE: ({ failures }) => (failures > 0 ? 'failing' : 'ok'),
  DELIVERED: ({ delivered_seq }) => delivered_seq,
  WAITING: ({ lag_events }) => lag_events,
  LAG: ({ lag_seconds }) => `${Math.round(lag_seconds)} s`,
  'LAST ERROR': ({ last_error }) => last_error && `${toTheSecond(last_error.time)} ${last_error.message}`,
};

export async function listSinks(options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const rows: Row[] = [];
  for (const sink of await admin.list<Sink>(`${path}/sinks`)) {
    rows.push({ ...sink, ...(await admin.send<SinkStatus>('GET', `${path}/sinks/${sink.name}/status`)) });
  }
  if (options.json) return printJson({ data: rows });
  if (rows.length === 0) return console.error('There are no sinks.');
  printLines(table(rows, COLUMNS));
}

export async function testSink(name: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const result = await admin.send<SinkTest>('POST', `${path}/sinks/${pathName("A sink's name", name)}/test`);
  if (result.problem !== null) process.exitCode = 1;
  if (options.json) return printJson(result);
  console.log(result.problem === null ? 'OK: The sink has the test event.' : `FAILED: ${printable(result.problem)}`);
}
