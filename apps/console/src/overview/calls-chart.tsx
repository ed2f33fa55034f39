import { Anchor, Group, SegmentedControl, Text } from '@mantine/core';
import type { Overview } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { moment, plural } from '../text/format';
import { Panel } from '../ui/page';
import { DECISION_TONES, OUTCOME_TONES, shownOutcome } from '../ui/tag';
import { useCallsLink } from './use-calls-link';

type Points = Overview['series'];

const VIEWS = [
  { value: 'decision', label: 'By decision' },
  { value: 'outcome', label: 'By outcome' },
] as const;

const total = (points: Points): number => points.reduce((sum, { calls }) => sum + calls, 0);

export function CallsChart({ overview }: { overview: Overview }): ReactNode {
  const { from, to, bucket_seconds, series } = overview;
  const linkTo = useCallsLink(overview);
  const [by, setBy] = useState<'decision' | 'outcome'>('decision');
  const stateOf = (point: Points[number]): string => (by === 'decision' ? point.decision : shownOutcome(point));
  const states = Object.entries(by === 'decision' ? DECISION_TONES : OUTCOME_TONES).map(([state, tone]) => ({
    state,
    label: state.replace('_', ' '),
    paint: { 'data-tone': tone, 'data-striped': state === 'rejected' || state === 'unknown' },
    countIn: (points: Points): number => total(points.filter((point) => stateOf(point) === state)),
  }));

  const width = bucket_seconds * 1000;
  const first = Math.floor(Date.parse(from) / width);
  const bars = Array.from({ length: Math.floor(Date.parse(to) / width) - first + 1 }, (_, index) => {
    const start = (first + index) * width;
    return { start, points: series.filter(({ time }) => Date.parse(time) === start) };
  });
  const peak = Math.max(1, ...bars.map(({ points }) => total(points)));

  return (
    <Panel
      title="Calls over time"
      actions={<SegmentedControl aria-label="Colours" size="xs" data={[...VIEWS]} value={by} onChange={setBy} />}
    >
      <div>
        <Text c="dimmed" size="xs">
          {plural(peak, 'call')}
        </Text>
        <div
          className="chart"
          role="img"
          aria-label={`Calls from ${moment(from)} to ${moment(to)}. The totals follow.`}
        >
          {bars.map(({ start, points }) => {
            const present = states.filter(({ countIn }) => countIn(points) > 0);
            const title = [moment(start), ...present.map(({ label, countIn }) => `${countIn(points)} ${label}`)];
            return (
              <div key={start} title={title.join('\n')} style={{ height: `${(100 * total(points)) / peak}%` }}>
                {present.map(({ state, paint, countIn }) => (
                  <div key={state} {...paint} style={{ flexGrow: countIn(points) }} />
                ))}
              </div>
            );
          })}
        </div>
        <Group justify="space-between" c="dimmed" fz="xs" mt={4}>
          <span>{moment(from)}</span>
          <span>{moment(to)}</span>
        </Group>
      </div>
      <Group gap="4px 20px">
        {states.map(({ state, label, paint, countIn }) => (
          <Group key={state} gap={6}>
            <span className="swatch" {...paint} />
            <Anchor component={Link} to={linkTo({ [by]: state === 'unknown' ? 'lost' : state })} c="inherit">
              {label} <b>{countIn(series).toLocaleString()}</b>
            </Anchor>
          </Group>
        ))}
      </Group>
    </Panel>
  );
}
