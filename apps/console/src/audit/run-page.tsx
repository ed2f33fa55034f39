import type { CallRecord, RunRound } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useAll, useRead } from '../api/queries';
import { useSession } from '../session/session';
import { plural } from '../text/format';
import { userFacts } from '../ui/acting-user';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { Empty, Page, Panel } from '../ui/page';
import { Mono } from '../ui/revealed';
import { CallTimeline } from './call-timeline';
import { roundsCost } from './round-entry';

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  const { api } = useSession();
  const rounds = useRead<{ data: RunRound[] }>(`${api}/usage/runs/${encodeURIComponent(id)}`).data?.data ?? [];
  return (
    <Page title="Run" intro={<Mono text={id} />}>
      <Loaded query={useAll<CallRecord>(`${api}/calls?run_id=${encodeURIComponent(id)}`)}>
        {({ data: calls }) => {
          if (!calls[0] && rounds.length > 0) {
            return (
              <Panel title={plural(rounds.length, 'round')} intro="This run made no tool call.">
                <CallTimeline runId={id} calls={[]} rounds={rounds} />
              </Panel>
            );
          }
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
                    Usage: rounds.length > 0 && roundsCost(rounds),
                    Conversation: conversation,
                    Prompt: prompt,
                  }}
                />
              </Panel>
              <Panel title={plural(calls.length, 'call')}>
                <CallTimeline runId={id} calls={calls} rounds={rounds} />
              </Panel>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
