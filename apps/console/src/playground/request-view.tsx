import { Button, Group, Loader, Stack, Text } from '@mantine/core';
import type { CallRecord, PlaygroundInput } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useAll, useChange } from '../api/queries';
import { ApiError } from '../api/request';
import { LiveApproval } from '../approvals/live-approval';
import { CallTimeline } from '../audit/call-timeline';
import { useOnce } from '../form/double-click';
import { useSession } from '../session/session';
import { Notice, Problem } from '../ui/notice';
import { Panel } from '../ui/page';
import { Revealed } from '../ui/revealed';
import { QuestionForm } from './question-form';
import type { Playground, PlaygroundRequest } from './use-playground';

/** Such an error is shown in the form. */
export const namesField = (error: Error | undefined): error is ApiError =>
  error instanceof ApiError && error.param !== null;

export function RequestView({
  request,
  playground,
}: {
  request: PlaygroundRequest;
  playground: Playground;
}): ReactNode {
  const { run, underWay, text, answer, error } = request;
  // In a cluster the log trails the answer, so it is read for as long as the run is on show.
  const log = useAll<CallRecord>(`${useSession().api}/calls?run_id=${run?.run_id}`, {
    enabled: run !== undefined,
    refetchInterval: underWay ? 700 : LIVE_MS,
  });
  const calls = log.data?.data ?? [];
  const waits = answer?.status === 'awaiting_approval';
  const decided = calls.length > 0 && calls.every(({ decision }) => decision !== 'pending');
  const written = answer ? !waits && answer.status !== 'awaiting_input' : Boolean(text);

  const resume = useOnce(() => playground.resume(request));
  const reply = useOnce((given: PlaygroundInput['answer']) => playground.resume(request, given));
  const withdraw = useChange(
    () => playground.withdraw(request),
    (told) => told,
  );
  const actions = run && (
    <Group gap="xs">
      <Button variant="default" loading={withdraw.isPending} onClick={() => withdraw.mutate()}>
        Withdraw
      </Button>
      <Button variant={decided ? 'filled' : 'default'} onClick={() => resume()}>
        Resume run
      </Button>
    </Group>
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
        <Notice tone="bad" action={actions}>
          <Revealed text={namesField(error) ? 'The request failed; the form says why.' : error.message} />
        </Notice>
      )}
      {run && !underWay && !answer && !error && (
        <Notice tone="wait" action={actions}>
          The page was closed before this run had finished. Resuming it repeats no call.
        </Notice>
      )}
      {waits && (
        <Notice tone={decided ? 'info' : 'wait'} action={actions}>
          {decided ? 'The wait is over. Resume the run, as the app would.' : 'The run waits for an approval.'}
        </Notice>
      )}
      {answer?.status === 'awaiting_input' && (
        <Notice tone="wait" action={actions}>
          The run waits for your answer.
        </Notice>
      )}
      <Problem error={withdraw.error} />
      {waits && answer.approvals.map(({ id }) => <LiveApproval key={id} id={id} />)}
      {answer?.questions?.map((question) => (
        <QuestionForm
          key={question.id}
          question={question}
          onAnswer={(given) => reply({ id: question.id, ...given })}
        />
      ))}
      {written && (
        <Panel title="Answer" intro={answer?.status === 'round_limit' && 'The run stopped at its limit of rounds.'}>
          <Text className="prose">{(answer ? answer.text : text) || 'The model wrote no text.'}</Text>
        </Panel>
      )}
      <Problem error={log.error} />
      {run && (
        <Panel title="Calls">
          {calls.length > 0 ? (
            <CallTimeline runId={run.run_id} calls={calls} />
          ) : (
            <Text c="dimmed">No tool call is in the log yet.</Text>
          )}
        </Panel>
      )}
    </Stack>
  );
}
