import { Button, Checkbox, Group, Paper, Stack, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { SaveBar } from '../form/save-bar';
import type { SavableDraft } from '../form/use-draft';
import { useSession } from '../session/session';
import { cut, plural } from '../text/format';
import { Problem } from '../ui/notice';
import { Mono } from '../ui/revealed';
import { allows, canBeListed, withTicked, withUnticked, type Allowlist, type Noun } from './allowlist';

const MAX_SHOWN = 200;

interface Props<Row> {
  noun: Noun;
  draft: SavableDraft<object>;
  list: Allowlist;
  onChange: (list: Allowlist) => void;
  rows: Row[];
  tags: (row: Row) => ReactNode;
  details: (row: Row) => ReactNode;
  /** A control beside the search. It is given the names that a search has found, or null while there is none. */
  control: (found: string[] | null) => ReactNode;
  /** Shown in the save bar while there is nothing to save. */
  nextStep?: ReactNode;
}

/** A source's tools, resources or prompts, each with a tick. */
export function AllowlistEditor<Row extends { name: string }>(props: Props<Row>): ReactNode {
  const { noun, draft, list, onChange, rows } = props;
  const mayChange = useSession().may('configure');
  const [search, setSearch] = useState('');
  const wanted = search.trim().toLowerCase();
  const names = rows.map(({ name }) => name);
  const found = rows.filter(({ name }) => name.toLowerCase().includes(wanted));
  const foundNames = wanted ? found.map(({ name }) => name) : null;
  const isAllowed = (name: string): boolean => allows(noun, list, name);
  const tick = (name: string, ticked: boolean): void =>
    onChange(ticked ? withTicked(noun, list, [name]) : withUnticked(noun, list, [name], names));

  return (
    <>
      <Group gap="sm">
        {props.control(foundNames)}
        {mayChange && (
          <Button
            variant="default"
            onClick={() => onChange(foundNames ? withUnticked(noun, list, foundNames, names) : [])}
          >
            Untick all
          </Button>
        )}
        <TextInput
          type="search"
          ml={noun === 'tool' ? undefined : 'auto'}
          aria-label={`Find a ${noun}`}
          placeholder={`Find a ${noun}`}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </Group>
      <Paper component="ul" className="rows" aria-label={`The source's ${noun}s`} hidden={found.length === 0}>
        {found.slice(0, MAX_SHOWN).map((row, index) => (
          <li key={`${index} ${row.name}`}>
            <Group justify="space-between" wrap="nowrap">
              <Checkbox
                label={<Mono text={cut(row.name, 200)} />}
                fw={600}
                checked={isAllowed(row.name)}
                disabled={!mayChange || !(canBeListed(row.name) || isAllowed(row.name))}
                onChange={(event) => tick(row.name, event.target.checked)}
              />
              <Group gap={4} wrap="nowrap">
                {props.tags(row)}
              </Group>
            </Group>
            <Stack gap={4} ml={32} mt={2}>
              {props.details(row)}
            </Stack>
          </li>
        ))}
      </Paper>
      {found.length === 0 && <Text c="dimmed">No {noun} has that in its name.</Text>}
      {found.length > MAX_SHOWN && <Text c="dimmed">These are the first {MAX_SHOWN}. Find the others by name.</Text>}
      <Problem error={draft.error} />
      {mayChange && (
        <SaveBar
          draft={draft}
          summary={`${names.filter(isAllowed).length} of ${plural(names.length, noun)} allowed`}
          submit="Save allowlist"
        >
          {!draft.changed && props.nextStep}
        </SaveBar>
      )}
    </>
  );
}
