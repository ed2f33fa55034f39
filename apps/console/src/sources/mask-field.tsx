import { NativeSelect, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useField } from '../form/draft';
import { Rows } from '../form/rows';

type Choice = [name: string, secret: boolean];

const TREATMENTS = [
  { value: 'true', label: 'Secret' },
  { value: 'false', label: 'Not secret' },
];

/** A source's `mask`. */
export function MaskField(): ReactNode {
  const { value, set, error } = useField<Record<string, boolean>>('mask');
  const [choices, setChoices] = useState<Choice[]>(Object.entries(value ?? {}));
  const change = (next: Choice[]): void => {
    setChoices(next);
    set(Object.fromEntries(next));
  };
  return (
    <Rows
      label="Masking"
      description="A value is masked in results if its name suggests a credential or it looks random. To say otherwise, name a header, a query parameter, or a path segment by its place, as /2."
      noun="exception"
      error={error}
      rows={choices}
      blank={['', true] as Choice}
      onChange={change}
    >
      {([name, secret], index) => (
        <>
          <TextInput
            flex={1}
            required
            aria-label={`Name of exception ${index + 1}`}
            placeholder="Name"
            value={name}
            error={error !== undefined}
            ref={(input) =>
              input?.setCustomValidity(
                choices.findIndex(([other]) => other === name) < index ? 'This name is taken.' : '',
              )
            }
            onChange={(event) => change(choices.with(index, [event.target.value, secret]))}
          />
          <NativeSelect
            aria-label={`Treatment of exception ${index + 1}`}
            data={TREATMENTS}
            value={String(secret)}
            onChange={(event) => change(choices.with(index, [name, event.target.value === 'true']))}
          />
        </>
      )}
    </Rows>
  );
}
