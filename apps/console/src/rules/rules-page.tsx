import { Button, Group, NativeSelect, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { CallRecord, Page as PageOf, ReplayResult, Rule, RuleSet, Source } from '@toolgate/contracts';
import { Plus } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { useAll, useEditable, useRead } from '../api/queries';
import { send, type Versioned } from '../api/request';
import { Fields } from '../form/form';
import { SaveBar } from '../form/save-bar';
import { useStoredDraft } from '../form/use-draft';
import { useSession } from '../session/session';
import { hoursAgo, plural } from '../text/format';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { AddReadyRule } from './add-ready-rule';
import { ConditionGuide } from './condition-guide';
import { Replay } from './replay';
import { RuleFields } from './rule-fields';
import { RuleWarnings } from './rule-warnings';

const BLANK: Rule = { name: '', tools: [], when: null, effect: 'approve', message: null };

const PERIODS = [
  { value: '24', label: 'Last 24 hours' },
  { value: '168', label: 'Last 7 days' },
  { value: '720', label: 'Last 30 days' },
];

export function RulesPage(): ReactNode {
  const stored = useEditable<RuleSet>(`${useSession().api}/rules`);
  return (
    <Page
      title="Rules"
      intro="Deny a call, or hold it for an approver. Deny wins in any order, and a condition with an error counts as matched."
    >
      <RuleWarnings />
      <Loaded query={stored}>{(rules) => <RuleEditor stored={rules} />}</Loaded>
    </Page>
  );
}

function RuleEditor({ stored }: { stored: Versioned<RuleSet> }): ReactNode {
  const { api, may } = useSession();
  const mayChange = may('configure');
  const draft = useStoredDraft(`${api}/rules`, stored, 'The rules are in force.');
  const { rules } = draft.value;
  /** Part of each row's key, so that no row takes over what the fields of a removed one remember. */
  const [removals, setRemovals] = useState(0);
  const [hours, setHours] = useState('168');
  const patterns = useToolPatterns();
  const replay = useMutation({
    mutationFn: () =>
      send<ReplayResult>('POST', `${api}/rules/replay`, { body: { rules, from: hoursAgo(Number(hours)) } }),
  });

  // A replay describes the draft as it was.
  useEffect(replay.reset, [replay.reset, rules]);
  const add = (rule: Rule): void => draft.update(() => ({ rules: [...rules, rule] }));
  const remove = (index: number): void => {
    draft.update(() => ({ rules: rules.toSpliced(index, 1) }));
    setRemovals(removals + 1);
  };

  return (
    <>
      <Fields draft={{ ...draft, error: draft.error ?? replay.error }} readOnly={!mayChange}>
        {rules.length === 0 && (
          <Empty
            title="No rules"
            intro="Every allowed tool runs at once. A rule can hold a refund over a limit for an approver, or deny it."
          />
        )}
        {rules.map((_, index) => (
          <RuleFields
            key={`${removals} ${index}`}
            index={index}
            patterns={patterns}
            onRemove={mayChange ? () => remove(index) : undefined}
          />
        ))}
      </Fields>
      {mayChange ? (
        <>
          <Group gap="xs">
            <Button variant="default" leftSection={<Plus size={16} />} onClick={() => add(BLANK)}>
              Add rule
            </Button>
            <AddReadyRule patterns={patterns} rules={rules} onAdd={add} />
          </Group>
          <ConditionGuide />
          {replay.data && <Replay result={replay.data} />}
          <SaveBar summary={plural(rules.length, 'rule')} draft={draft} submit="Save rules">
            <NativeSelect
              aria-label="Calls to replay"
              data={PERIODS}
              value={hours}
              onChange={(event) => {
                setHours(event.target.value);
                replay.reset();
              }}
            />
            <Button variant="default" loading={replay.isPending} onClick={() => replay.mutate()}>
              Replay draft
            </Button>
          </SaveBar>
        </>
      ) : (
        <Text c="dimmed">Only an operator can change these.</Text>
      )}
    </>
  );
}

/** Suggestions for a rule's tools, from the allowlists and the latest calls. No server is asked. */
function useToolPatterns(): string[] {
  const { api } = useSession();
  const sources = useAll<Source>(`${api}/sources`).data?.data ?? [];
  const calls = useRead<PageOf<CallRecord>>(`${api}/calls?limit=50`).data?.data ?? [];
  const allowed = sources.flatMap(({ label, allowed_tools }) =>
    ['*', ...(allowed_tools ?? [])].map((tool) => `${label}/${tool}`),
  );
  const called = calls.flatMap(({ source, tool }) => (source === null ? [] : `${source}/${tool}`));
  return [...new Set(['*/*', ...allowed, ...called])].sort();
}
