import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useAll } from '../api/queries';
import { useSession } from '../session/session';
import { plural } from '../text/format';
import { userFacts } from '../ui/acting-user';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Empty, Page, Panel } from '../ui/page';
import { Mono } from '../ui/revealed';
import { CallTimeline } from './call-timeline';

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  return (
    <Page title="Run" intro={<Mono text={id} />}>
      <Loaded query={useAll<CallRecord>(`${useSession().api}/calls?run_id=${encodeURIComponent(id)}`)}>
        {({ data: calls }) => {
          if (!calls[0])
            return <Empty title="No calls" intro="This run made no tool call, or belongs to another tenant." />;
          const { key, call_source, model, conversation, prompt } = calls[0];
          return (
            <>
              <Panel title="Request">
                <Facts
                  of={{
                    ...userFacts(calls[0]),
                    Key: key,
                    'Call source': call_source,
                    Model: model,
                    Conversation: conversation,
                    Prompt: prompt,
                  }}
                />
              </Panel>
              <Panel title={plural(calls.length, 'call')}>
                <CallTimeline calls={calls} />
              </Panel>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
