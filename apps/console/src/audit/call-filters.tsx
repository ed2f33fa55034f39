import { Box, Button, Group, Paper, SimpleGrid } from '@mantine/core';
import type { CallFilter, OutcomeFilter } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { DraftContext } from '../form/draft';
import { ChoiceField, TextField, TimeField } from '../form/fields';
import { Notice } from '../ui/notice';
import { DECISION_TONES } from '../ui/tag';

const COMMON: (keyof CallFilter)[] = ['source', 'tool', 'user', 'argument', 'decision', 'outcome'];
const RARE: (keyof CallFilter)[] = ['key', 'approver', 'approval_id', 'run_id', 'conversation', 'from', 'to'];

const END_OF_MINUTE_MS = 59_999;

const OUTCOMES: Record<OutcomeFilter, string> = {
  ok: 'ok',
  failure: 'any failure',
  tool_error: 'tool error',
  failed: 'failed',
  lost: 'unknown',
  running: 'running',
  unknown: 'unknown or running',
  not_run: 'not run',
  input_required: 'input required',
};
const ANY = { value: '', label: 'Any' };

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

export const isReversed = ({ from = '', to = '' }: Filters): boolean => Date.parse(from) > Date.parse(to);

/** What was typed, as it is meant. A filter that came with the address and was left alone stays exact. */
function asMeant(typed: Filters, applied: Filters): Filters {
  const meant = (name: string, value: string): string => {
    // The API tries an argument both with and without the white space around it.
    if (value === applied[name] || name === 'argument') return value;
    return name === 'to' ? new Date(Date.parse(value) + END_OF_MINUTE_MS).toISOString() : value.trim();
  };
  return filtersIn(Object.entries(typed).map(([name, value]) => [name, meant(name, value)]));
}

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
        onChange(asMeant(filtersIn(Object.entries(value)), filters));
      }}
    >
      <DraftContext value={{ value, update, error: null }}>
        <SimpleGrid cols={{ base: 2, md: 3, lg: 6 }} spacing="xs">
          <TextField name="source" label="Source" />
          <TextField name="tool" label="Tool" />
          <TextField name="user" label="User" />
          <TextField name="argument" label="Argument" placeholder="A whole value" />
          <ChoiceField name="decision" label="Decision" data={[ANY, ...Object.keys(DECISION_TONES)]} />
          <ChoiceField
            name="outcome"
            label="Outcome"
            data={[ANY, ...Object.entries(OUTCOMES).map(([value, label]) => ({ value, label }))]}
          />
          {all && (
            <>
              <TextField name="key" label="Key" />
              <TextField name="approver" label="Approver" />
              <TextField name="run_id" label="Run" />
              <TextField name="conversation" label="Conversation" />
              <TextField name="approval_id" label="Approval" />
              <Box style={{ gridColumn: 'span 2' }}>
                <TimeField name="from" label="From" anyTime />
              </Box>
              <Box style={{ gridColumn: 'span 2' }}>
                <TimeField name="to" label="To" anyTime />
              </Box>
            </>
          )}
        </SimpleGrid>
      </DraftContext>
      {isReversed(filters) && (
        <Box mt="sm">
          <Notice tone="bad">“From” is later than “To”. Swap them, or clear one.</Notice>
        </Box>
      )}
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
