import type { Sink } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Delivery } from '../resources/delivery';
import { ResourcePage } from '../resources/resource-page';
import { useSession } from '../session/session';
import { Mono } from '../ui/revealed';
import { SINK_KINDS, SinkFields } from './sink-fields';

export function SinksPage(): ReactNode {
  const { api, may } = useSession();
  const path = `${api}/sinks`;
  return (
    <ResourcePage<Sink>
      title="Sinks"
      noun="sink"
      intro="Send a copy of the audit log to your SIEM or a bucket, event by event."
      advice="Add one to keep the log where Toolgate's own operators cannot change it."
      path={path}
      mayChange={may('configure')}
      columns={[
        { title: 'Kind', cell: ({ kind, format }) => SINK_KINDS[kind].label + (format === 'ocsf' ? ', as OCSF' : '') },
        { title: 'URL', cell: ({ url }) => <Mono text={url} /> },
        { title: 'Delivery', cell: ({ name }) => <Delivery path={`${path}/${name}`} /> },
      ]}
      blank={() => ({ kind: 'http', format: 'jsonl' })}
      fields={(isNew) => <SinkFields isNew={isNew} />}
      testPassed="The sink has the test event."
      removal={{ verb: 'Delete', consequence: 'Its secrets are destroyed, and events that wait for it are not sent.' }}
    />
  );
}
