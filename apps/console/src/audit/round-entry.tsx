import { Group, Text } from '@mantine/core';
import type { RunRound } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { dollars, plural } from '../text/format';
import { Mono } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { Time } from '../ui/time';

/** The tokens and cost of some rounds, in a line. */
export function roundsCost(rounds: readonly RunRound[]): string {
  const sum = (of: (round: RunRound) => number): number => rounds.reduce((total, round) => total + of(round), 0);
  const part = (count: number, what: string): string => (count > 0 ? ` (${count.toLocaleString()} ${what})` : '');
  const unpriced = sum(({ cost_usd }) => Number(cost_usd === null));
  const cost = `${dollars(sum(({ cost_usd }) => cost_usd ?? 0))}${part(unpriced, 'with no price')}`;
  return [
    `${plural(
      sum((round) => round.input_tokens),
      'token',
    )} in${part(
      sum((round) => round.cache_read_tokens),
      'cached',
    )}`,
    `${sum((round) => round.output_tokens).toLocaleString()} out${part(
      sum((round) => round.reasoning_tokens),
      'reasoning',
    )}`,
    unpriced === rounds.length ? 'no price' : cost,
  ].join(', ');
}

/** One answer of the model, in a run's timeline. */
export function RoundEntry({ round }: { round: RunRound }): ReactNode {
  return (
    <Group gap="xs" mt={-4}>
      <Text>
        <Mono text={round.model} /> at {round.provider}
      </Text>
      {round.fallback && <Tag tone="wait">fallback</Tag>}
      {round.estimated && <Tag tone="wait">estimated</Tag>}
      <Text c="dimmed">{roundsCost([round])}</Text>
      <Text c="dimmed" size="xs" ml="auto">
        <Time of={round.time} />
      </Text>
    </Group>
  );
}
