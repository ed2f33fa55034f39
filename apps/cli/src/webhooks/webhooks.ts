import type { DeliveryStatus, Webhook } from '@toolgate/contracts';
import { toTheSecond } from '../inspect/call-columns';
import { lastError, listReceivers, testReceiver } from '../inspect/receivers';
import { pathName, type RemoteOptions } from '../remote/connect';

export function listWebhooks(options: RemoteOptions): Promise<void> {
  return listReceivers<Webhook & DeliveryStatus>('webhooks', options, {
    WEBHOOK: ({ name }) => name,
    STATE: ({ enabled, failures }) => (!enabled ? 'off' : failures > 0 ? 'failing' : 'ok'),
    DELIVERED: ({ delivered_at }) => delivered_at && toTheSecond(delivered_at),
    WAITING: ({ waiting }) => waiting,
    'LAST ERROR': lastError,
  });
}

export function testWebhook(name: string, options: RemoteOptions): Promise<void> {
  return testReceiver(`webhooks/${pathName("A webhook's name", name)}`, 'The receiver has the test event.', options);
}
