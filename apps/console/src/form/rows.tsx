import { Button, CloseButton, Group, Input, Stack, TextInput } from '@mantine/core';
import { SECRET_MASK } from '@toolgate/contracts';
import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useField } from './draft';
import { secretInput } from './secret-field';

interface RowsProps<Row> {
  label: string;
  description?: string;
  /** What one row is, such as `header`. */
  noun: string;
  error?: string;
  rows: Row[];
  blank: Row;
  onChange: (rows: Row[]) => void;
  children: (row: Row, index: number) => ReactNode;
}

/** A list of rows of inputs, which can be added and removed. */
export function Rows<Row>({ noun, rows, blank, onChange, children, ...wrapper }: RowsProps<Row>): ReactNode {
  return (
    <Input.Wrapper labelElement="div" {...wrapper}>
      <Stack gap="xs" my={6} align="flex-start">
        {rows.map((row, index) => (
          <Group key={index} gap="xs" wrap="nowrap" w="100%">
            {children(row, index)}
            <CloseButton
              aria-label={`Remove ${noun} ${index + 1}`}
              onClick={() => onChange(rows.toSpliced(index, 1))}
            />
          </Group>
        ))}
        <Button variant="default" size="xs" leftSection={<Plus size={14} />} onClick={() => onChange([...rows, blank])}>
          Add {noun}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}

type Pair = [name: string, value: string];

interface PairsProps extends Pick<RowsProps<Pair>, 'label' | 'description' | 'noun'> {
  name: string;
  secret?: boolean;
}

export function PairsField({ name, secret, ...props }: PairsProps): ReactNode {
  const { value, base, set, error } = useField<Record<string, string>>(name);
  const [pairs, setPairs] = useState<Pair[]>(Object.entries(value ?? {}));
  const change = (next: Pair[]): void => {
    setPairs(next);
    set(next.length > 0 || base ? Object.fromEntries(next) : undefined);
  };
  /** A secret that is left empty keeps what is stored under its name. */
  const edit = (index: number, key: string, text: string): void => {
    const typed = secret && text === SECRET_MASK ? '' : text;
    const isStored = secret && Object.keys(base ?? {}).some((other) => other.toLowerCase() === key.toLowerCase());
    change(pairs.with(index, [key, typed || (isStored ? SECRET_MASK : '')]));
  };
  return (
    <Rows {...props} error={error} rows={pairs} blank={['', ''] as Pair} onChange={change}>
      {([key, text], index) => (
        <>
          <TextInput
            flex={1}
            required
            aria-label={`Name of ${props.noun} ${index + 1}`}
            placeholder="Name"
            value={key}
            error={error !== undefined}
            ref={(input) =>
              input?.setCustomValidity(pairs.findIndex(([other]) => other === key) < index ? 'This name is taken.' : '')
            }
            onChange={(event) => edit(index, event.target.value, text)}
          />
          <TextInput
            flex={2}
            aria-label={`Value of ${props.noun} ${index + 1}`}
            placeholder="Value"
            required={secret && text !== SECRET_MASK}
            {...(secret ? secretInput(text) : { value: text, autoComplete: 'off' })}
            onChange={(event) => edit(index, key, event.target.value)}
          />
        </>
      )}
    </Rows>
  );
}
