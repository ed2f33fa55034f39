import { Text } from '@mantine/core';
import type { ReplayResult } from '@toolgate/contracts';
import { useEffect, useRef, type ReactNode } from 'react';
import { argumentsLine } from '../audit/arguments-text';
import { plural } from '../text/format';
import { DataTable, type Column } from '../ui/data-table';
import { Panel } from '../ui/page';
import { Mono, ToolName } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { Time } from '../ui/time';

type Example = ReplayResult['examples'][number];

const TONES = { allow: 'good', hold: 'wait', deny: 'bad' } as const;

const verdict = ({ effect, rule }: Example['was']): ReactNode => (
  <>
    <Tag tone={TONES[effect]}>{effect}</Tag> {rule}
  </>
);

const columns: Column<Example>[] = [
  { title: 'Time', cell: ({ call }) => <Time of={call.time} /> },
  { title: 'Tool', cell: ({ call }) => <ToolName of={call} /> },
  { title: 'Arguments', cell: ({ call }) => <Mono text={argumentsLine(call)} /> },
  { title: 'Was', cell: ({ was }) => verdict(was) },
  { title: 'Would be', cell: ({ draft }) => verdict(draft) },
];

export function Replay({ result: { examined, changed, skipped, examples } }: { result: ReplayResult }): ReactNode {
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.focus(), []);
  const summary =
    examined === 0
      ? 'The draft is valid, but this period has no calls to try it on. Make some in the playground.'
      : `The draft would have decided ${changed.toLocaleString()} of ${plural(examined, 'call')} differently.`;
  return (
    <div ref={top} tabIndex={-1} style={{ outline: 'none' }}>
      <Panel title="Replay" intro={summary}>
        {examples.length > 0 && (
          <DataTable label="Changed calls" rows={examples} columns={columns} idOf={({ call }) => call.id} />
        )}
        {examples.length < changed && <Text c="dimmed">These are the newest {examples.length}.</Text>}
        {skipped > 0 && (
          <Text c="dimmed">
            Left out: {plural(skipped, 'call')}, erased, refused before any rule was read, or without a value that the
            draft needs.
          </Text>
        )}
      </Panel>
    </div>
  );
}
