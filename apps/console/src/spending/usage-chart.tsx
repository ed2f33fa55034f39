import { Group, SegmentedControl, Text } from '@mantine/core';
import type { UsageRow } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { dollars, plural } from '../text/format';
import { Panel } from '../ui/page';

const MEASURES = {
  Cost: { of: (row: UsageRow) => row.cost_usd, shown: dollars },
  Tokens: {
    of: (row: UsageRow) => row.input_tokens + row.output_tokens,
    shown: (count: number) => plural(count, 'token'),
  },
  Requests: { of: (row: UsageRow) => row.requests, shown: (count: number) => plural(count, 'request') },
};
type Measure = keyof typeof MEASURES;

/** A bar for each of `days`. `rows` are grouped by day. */
export function UsageChart({ days, rows }: { days: string[]; rows: UsageRow[] }): ReactNode {
  const [measure, setMeasure] = useState<Measure>(rows.some(({ cost_usd }) => cost_usd > 0) ? 'Cost' : 'Tokens');
  const { of, shown } = MEASURES[measure];
  const values = new Map(rows.map((row) => [row.day, of(row)]));
  const peak = Math.max(...values.values());
  const choice = (
    <SegmentedControl
      aria-label="Measure"
      size="xs"
      data={Object.keys(MEASURES) as Measure[]}
      value={measure}
      onChange={setMeasure}
    />
  );
  return (
    <Panel title="By day" actions={choice}>
      <div>
        <Text c="dimmed" size="xs">
          {shown(peak)}
        </Text>
        <div className="chart" role="img" aria-label={`${measure} by day. The table below can list each day.`}>
          {days.map((day) => {
            const value = values.get(day) ?? 0;
            return (
              <div key={day} title={`${day}\n${shown(value)}`} style={{ height: `${value && (100 * value) / peak}%` }}>
                {value > 0 && <div data-tone="info" style={{ flexGrow: 1 }} />}
              </div>
            );
          })}
        </div>
        <Group justify="space-between" c="dimmed" fz="xs" mt={4}>
          <span>{days[0]}</span>
          <span>{days.at(-1)}</span>
        </Group>
      </div>
    </Panel>
  );
}
