import { Button, Group, Paper, SimpleGrid } from '@mantine/core';
import type { CallFilter } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { DraftContext } from '../form/draft';
import { ChoiceField, TextField, TimeField } from '../form/fields';
import { DECISION_TONES, OUTCOME_TONES } from '../ui/tag';

const COMMON: (keyof CallFilter)[] = ['source', 'tool', 'user', 'argument', 'decision', 'outcome'];
const RARE: (keyof CallFilter)[] = ['key', 'approver', 'run_id', 'conversation', 'from', 'to'];

export type Filters = Record<string, string>;

/** The filters among the pairs of a URL or a draft. */
export const filtersIn = (pairs: Iterable<[string, unknown]>): Filters =>
  Object.fromEntries(
    [...pairs].flatMap(([name, value]) =>
      typeof value === 'string' && value && [...COMMON, ...RARE].includes(name as keyof CallFilter)
        ? [[name, value]]
        : [],
    ),
  );

const choices = (tones: object): { value: string; label: string }[] => [
  { value: '', label: 'Any' },
  ...Object.keys(tones).map((value) => ({ value, label: value.replace('_', ' ') })),
];

export function CallFilters({
  filters,
  onChange,
}: {
  filters: Filters;
  onChange: (filters: Filters) => void;
}): ReactNode {
  const [value, update] = useState<object>(filters);
  const [all, setAll] = useState(RARE.some((name) => name in filters));
  return (
    <Paper
      component="form"
      role="search"
      p="md"
      onSubmit={(event) => {
        event.preventDefault();
        onChange(filtersIn(Object.entries(value)));
      }}
    >
      <DraftContext value={{ value, update, error: null }}>
        <SimpleGrid cols={{ base: 2, md: 3, lg: 6 }} spacing="xs">
          <TextField name="source" label="Source" />
          <TextField name="tool" label="Tool" />
          <TextField name="user" label="User" />
          <TextField name="argument" label="Argument" placeholder="A whole value" />
          <ChoiceField name="decision" label="Decision" data={choices(DECISION_TONES)} />
          <ChoiceField name="outcome" label="Outcome" data={choices(OUTCOME_TONES)} />
          {all && (
            <>
              <TextField name="key" label="Key" />
              <TextField name="approver" label="Approver" />
              <TextField name="run_id" label="Run" />
              <TextField name="conversation" label="Conversation" />
              <TimeField name="from" label="From" />
              <TimeField name="to" label="To" />
            </>
          )}
        </SimpleGrid>
      </DraftContext>
      <Group mt="sm" gap="xs">
        <Button size="xs" type="submit">
          Search
        </Button>
        {Object.keys(filters).length > 0 && (
          <Button size="xs" variant="default" onClick={() => onChange({})}>
            Clear
          </Button>
        )}
        {!all && (
          <Button size="xs" variant="default" onClick={() => setAll(true)}>
            More filters
          </Button>
        )}
      </Group>
    </Paper>
  );
}
