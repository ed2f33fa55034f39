import { ActionIcon, Grid, Group, NativeSelect, Paper, Switch } from '@mantine/core';
import type { Rule } from '@toolgate/contracts';
import { Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useField } from '../form/draft';
import { ListField, LongTextField, NumberField, OptionField, TextField } from '../form/fields';
import { LimitFields } from './limit-fields';

const EFFECTS = [
  { value: 'approve', label: 'Hold for approval' },
  { value: 'deny', label: 'Deny' },
];

const NEW_LIMIT = { sum: '1', window_seconds: 86_400 };

interface Props {
  index: number;
  patterns: string[];
  onRemove?: () => void;
}

export function RuleFields({ index, patterns, onRemove }: Props): ReactNode {
  const at = `rules[${index}]`;
  const { value, set } = useField<object>(at);
  const rule = value as Rule;
  /** The approvers from before the effect became Deny, which has none. */
  const [putAside, setPutAside] = useState<Rule['approvers']>();
  const change = (fields: Partial<Record<keyof Rule, unknown>>): void => set({ ...rule, ...fields });
  return (
    <Paper role="group" aria-label={`Rule ${index + 1}`} p="md">
      <Group wrap="nowrap" align="flex-start" gap="sm">
        <Grid gap="sm" flex={1}>
          <Grid.Col span={{ base: 12, md: 3 }}>
            <TextField name={`${at}.name`} label="Name" placeholder="large-refunds" autoFocus={!rule.name} />
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 6 }}>
            <ListField name={`${at}.tools`} label="Tools" placeholder="label/tool" data={patterns} limit={20} />
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 3 }}>
            <NativeSelect
              label="Effect"
              data={EFFECTS}
              value={rule.effect}
              onChange={({ target }) => {
                setPutAside(rule.approvers);
                change({ effect: target.value, approvers: putAside });
              }}
            />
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
          <Grid.Col span={12}>
            <Group gap="lg">
              <OptionField name={`${at}.limit`} label="Past a limit" blank={NEW_LIMIT} />
              {rule.effect === 'approve' && (
                <OptionField name={`${at}.approvers`} label="Choose who approves" blank={{ count: 1 }} />
              )}
              <Switch
                label="Monitor only: log, and do not enforce"
                checked={rule.mode === 'monitor'}
                onChange={({ target }) => change({ mode: target.checked ? 'monitor' : undefined })}
              />
            </Group>
          </Grid.Col>
          {rule.limit && <LimitFields at={`${at}.limit`} />}
          {rule.approvers && (
            <>
              <Grid.Col span={{ base: 6, md: 3 }}>
                <TextField name={`${at}.approvers.group`} label="Group" placeholder="Empty: any approver" />
              </Grid.Col>
              <Grid.Col span={{ base: 6, md: 3 }}>
                <NumberField name={`${at}.approvers.count`} label="Number of people" placeholder="1" />
              </Grid.Col>
            </>
          )}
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
