import { Button, Group, Loader, Stack, Text } from '@mantine/core';
import type { CallRecord, PlaygroundInput } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useAll } from '../api/queries';
import { LiveApproval } from '../approvals/approvals-page';
import { CallTimeline } from '../audit/call-timeline';
import { useSession } from '../session/session';
import { Notice, Problem } from '../ui/notice';
import { Panel } from '../ui/page';
import { Revealed } from '../ui/revealed';
import { QuestionForm } from './question-form';
import type { PlaygroundRequest } from './use-playground';

export function RequestView({
  request,
  run,
}: {
  request: PlaygroundRequest;
  run: (input: PlaygroundInput) => void;
}): ReactNode {
  const { input, answer, error } = request;
  const underWay = !answer && !error;
  const runId = answer?.run_id ?? input.run_id;
  const filter = runId ? `run_id=${runId}` : `conversation=${input.conversation}`;
  // In a cluster the log trails the answer, so it is read for as long as the run is on show.
  const log = useAll<CallRecord>(`${useSession().api}/calls?${filter}`, { refetchInterval: underWay ? 700 : LIVE_MS });
  const calls = log.data?.data ?? [];
  const waits = answer?.status === 'awaiting_approval';
  const decided = calls.length > 0 && calls.every(({ decision }) => decision !== 'pending');

  const resume = (
    <Button
      variant={decided ? 'filled' : 'default'}
      onClick={() => run({ ...input, run_id: runId, answer: undefined })}
    >
      Resume run
    </Button>
  );
  return (
    <Stack>
      {answer?.warnings.map((warning, index) => (
        <Notice key={index} tone="wait">
          <Revealed text={warning} />
        </Notice>
      ))}
      {underWay && (
        <Group role="status" aria-busy gap="sm">
          <Loader size="xs" />
          <Text c="dimmed">The model is working…</Text>
        </Group>
      )}
      {error && (
        <Notice tone="wait" action={runId && resume}>
          The request failed; the form says why. Any call that it made is listed below.
        </Notice>
      )}
      {waits && (
        <Notice tone={decided ? 'info' : 'wait'} action={resume}>
          {decided ? 'The decision is in. Resume the run, as the app would.' : 'The run waits for an approval.'}
        </Notice>
      )}
      {waits && answer.approvals.map(({ id }) => <LiveApproval key={id} id={id} />)}
      {answer?.questions?.map((question) => (
        <QuestionForm
          key={question.id}
          question={question}
          onAnswer={(given) => run({ ...input, run_id: runId, answer: { id: question.id, ...given } })}
        />
      ))}
      {answer && !waits && answer.status !== 'awaiting_input' && (
        <Panel title="Answer" intro={answer.status === 'round_limit' && 'The run stopped at its limit of rounds.'}>
          <Text className="prose">{answer.text || 'The model wrote no text.'}</Text>
        </Panel>
      )}
      <Problem error={log.error} />
      <Panel title="Calls">
        {calls.length > 0 ? <CallTimeline calls={calls} /> : <Text c="dimmed">No tool call is in the log yet.</Text>}
      </Panel>
    </Stack>
  );
}
