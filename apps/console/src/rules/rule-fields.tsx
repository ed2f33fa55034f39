import { ActionIcon, Grid, Group, Paper } from '@mantine/core';
import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useField } from '../form/draft';
import { ChoiceField, ListField, LongTextField, TextField } from '../form/fields';

const EFFECTS = [
  { value: 'approve', label: 'Hold for approval' },
  { value: 'deny', label: 'Deny' },
];

interface Props {
  index: number;
  patterns: string[];
  onRemove?: () => void;
}

export function RuleFields({ index, patterns, onRemove }: Props): ReactNode {
  const at = `rules[${index}]`;
  const unnamed = !useField<string>(`${at}.name`).value;
  return (
    <Paper role="group" aria-label={`Rule ${index + 1}`} p="md">
      <Group wrap="nowrap" align="flex-start" gap="sm">
        <Grid gap="sm" flex={1}>
          <Grid.Col span={{ base: 12, md: 3 }}>
            <TextField name={`${at}.name`} label="Name" placeholder="large-refunds" autoFocus={unnamed} />
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 6 }}>
            <ListField name={`${at}.tools`} label="Tools" placeholder="label/tool" data={patterns} limit={20} />
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 3 }}>
            <ChoiceField name={`${at}.effect`} label="Effect" data={EFFECTS} />
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 7 }}>
            <LongTextField
              name={`${at}.when`}
              label="Condition"
              placeholder="Empty: every call"
              classNames={{ input: 'mono' }}
              spellCheck={false}
              autosize
              resize="none"
            />
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 5 }}>
            <TextField name={`${at}.message`} label="Message" placeholder="For the model or the approver to read" />
          </Grid.Col>
        </Grid>
        {onRemove && (
          <ActionIcon
            variant="default"
            size="input-sm"
            mt={25}
            aria-label={`Remove rule ${index + 1}`}
            title="Remove"
            onClick={onRemove}
          >
            <Trash2 size={16} />
          </ActionIcon>
        )}
      </Group>
    </Paper>
  );
}
