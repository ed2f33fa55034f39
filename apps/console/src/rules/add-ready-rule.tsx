import { Button, Group, Menu, Text } from '@mantine/core';
import type { Rule } from '@toolgate/contracts';
import { ChevronDown } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { isSame } from '../form/compare-drafts';
import { ChoiceField, ListField, NumberField, TextField } from '../form/fields';
import { Fields } from '../form/form';
import { FormDialog } from '../form/form-dialog';
import { useDraftGuard } from '../form/open-drafts';
import { READY_RULES, readyRule, type Blanks, type ReadyRule } from './ready-rules';

const PER = [
  { value: '', label: 'The whole tenant' },
  { value: 'user', label: 'Each user' },
  { value: 'argument', label: 'Each value of an argument' },
];

interface Props {
  /** Suggestions for the tools. */
  patterns: string[];
  rules: readonly Rule[];
  onAdd: (rule: Rule) => void;
}

/** Adds a common rule to the draft, from a few blanks. */
export function AddReadyRule({ patterns, rules, onAdd }: Props): ReactNode {
  const [kind, setKind] = useState<ReadyRule | null>(null);
  const button = useRef<HTMLButtonElement>(null);
  const close = (): void => {
    setKind(null);
    button.current?.focus();
  };
  return (
    <>
      <Menu position="bottom-start" withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <Button ref={button} variant="default" rightSection={<ChevronDown size={16} />}>
            Start from a ready rule
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(READY_RULES).map(([name, { title }]) => (
            <Menu.Item key={name} onClick={() => setKind(name as ReadyRule)}>
              {title}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      {kind && (
        <FormDialog opened onClose={close} title={READY_RULES[kind].title}>
          <BlanksForm
            kind={kind}
            patterns={patterns}
            onDone={(blanks) => {
              onAdd(
                readyRule(
                  kind,
                  blanks,
                  rules.map(({ name }) => name),
                ),
              );
              close();
            }}
          />
        </FormDialog>
      )}
    </>
  );
}

interface FormProps extends Pick<Props, 'patterns'> {
  kind: ReadyRule;
  onDone: (blanks: Blanks) => void;
}

function BlanksForm({ kind, patterns, onDone }: FormProps): ReactNode {
  const [value, update] = useState<object>({});
  useDraftGuard(!isSame(value, {}));
  const blanks = value as Blanks;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onDone(blanks);
      }}
    >
      <Fields draft={{ value, update, error: null }}>
        <Text>{READY_RULES[kind].about}</Text>
        <ListField
          name="tools"
          label="Tools"
          placeholder="label/tool"
          data={patterns}
          limit={20}
          required
          data-autofocus
        />
        {kind === 'daily-cap' && (
          <>
            <TextField
              name="amount"
              label="Argument to add up"
              description="Empty: count the calls."
              placeholder="amount"
            />
            <NumberField name="max" label="Cap" min={0} required />
            <ChoiceField name="per" label="One total for" data={PER} />
            {blanks.per === 'argument' && (
              <TextField name="perArgument" label="That argument" placeholder="customer_id" required />
            )}
          </>
        )}
        {kind === 'unknown-destination' && (
          <ListField
            name="destinations"
            of="paths"
            label="Arguments that name a destination"
            description="Such as to, iban or url."
            required
          />
        )}
      </Fields>
      <Group justify="flex-end" mt="lg">
        <Button type="submit">Add to the draft</Button>
      </Group>
    </form>
  );
}
