import { Button, Grid, Group, Paper } from '@mantine/core';
import type { ReactNode } from 'react';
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
  return (
    <Paper role="group" aria-label={`Rule ${index + 1}`} p="md">
      <Grid gap="sm">
        <Grid.Col span={{ base: 12, md: 4 }}>
          <TextField name={`${at}.name`} label="Name" placeholder="large-refunds" />
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 5 }}>
          <ListField name={`${at}.tools`} label="Tools" placeholder="label/tool" data={patterns} limit={20} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 3 }}>
          <ChoiceField name={`${at}.effect`} label="Effect" data={EFFECTS} />
        </Grid.Col>
        <Grid.Col span={12}>
          <LongTextField
            name={`${at}.when`}
            label="Condition"
            placeholder="Always, or such as: args.amount > 1000"
            classNames={{ input: 'mono' }}
            spellCheck={false}
            autosize
            resize="none"
          />
        </Grid.Col>
      </Grid>
      <Group mt="sm" align="flex-end" gap="sm" grow preventGrowOverflow={false}>
        <TextField name={`${at}.message`} label="Message" placeholder="For the model or the approver to read" />
        {onRemove && (
          <Button variant="default" flex="none" aria-label={`Remove rule ${index + 1}`} onClick={onRemove}>
            Remove
          </Button>
        )}
      </Group>
    </Paper>
  );
}
