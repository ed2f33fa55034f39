import type { Sink, SinkStatus } from '@toolgate/contracts';
import { lastError, listReceivers, testReceiver } from '../inspect/receivers';
import { pathName, type RemoteOptions } from '../remote/connect';

export function listSinks(options: RemoteOptions): Promise<void> {
  return listReceivers<Sink & SinkStatus>('sinks', options, {
    SINK: ({ name }) => name,
    KIND: ({ kind }) => kind,
    STATE: ({ failures }) => (failures > 0 ? 'failing' : 'ok'),
    DELIVERED: ({ delivered_seq }) => delivered_seq,
    WAITING: ({ lag_events }) => lag_events,
    LAG: ({ lag_seconds }) => `${Math.round(lag_seconds)} s`,
    'LAST ERROR': lastError,
  });
}

export function testSink(name: string, options: RemoteOptions): Promise<void> {
  return testReceiver(`sinks/${pathName("A sink's name", name)}`, 'The sink has the test event.', options);
}
