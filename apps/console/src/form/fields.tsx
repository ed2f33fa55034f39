import {
  Checkbox,
  Group,
  NativeSelect,
  Switch,
  Textarea,
  TextInput,
  type NativeSelectProps,
  type TextareaProps,
  type TextInputProps,
} from '@mantine/core';
import { useId, type ReactNode } from 'react';
import { useField, useLastGiven, type Named } from './draft';

export { LimitField, ListField } from './list-field';
export { SecretField } from './secret-field';

const plain = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };

/** A text field. When empty, it is left out of the request. */
export function TextField({
  name,
  suggestions,
  ...props
}: Named & TextInputProps & { suggestions?: string[] }): ReactNode {
  const { value, set, error } = useField<string>(name);
  const list = useId();
  return (
    <div>
      <TextInput
        {...plain}
        list={suggestions && list}
        {...props}
        value={value ?? ''}
        error={error}
        onChange={(event) => set(event.target.value || undefined)}
      />
      <datalist id={list}>
        {suggestions?.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </div>
  );
}

export function LongTextField({ name, ...props }: Named & TextareaProps): ReactNode {
  const { value, set, error } = useField<string>(name);
  return (
    <Textarea
      resize="vertical"
      {...props}
      value={value ?? ''}
      error={error}
      onChange={(event) => set(event.target.value || undefined)}
    />
  );
}

export function NumberField({ name, ...props }: Named & TextInputProps): ReactNode {
  const { value, set, error } = useField<number>(name);
  return (
    <TextInput
      {...props}
      type="number"
      step="any"
      value={value ?? ''}
      error={error}
      onChange={({ target }) => set(target.value === '' ? undefined : target.valueAsNumber)}
    />
  );
}

/** A time that is typed in the reader's time zone and stored in the draft as UTC. Without `anyTime`, a future one. */
export function TimeField({ name, anyTime, ...props }: Named & { anyTime?: boolean }): ReactNode {
  const { value, base, set, error } = useField<string>(name);
  const date = new Date(value ?? NaN);
  const refused = !anyTime && value !== base && date.getTime() <= Date.now();
  const past = refused ? 'This is in the past. Pick a time in the future.' : '';
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return (
    <TextInput
      {...props}
      type="datetime-local"
      max="9999-12-30T23:59"
      defaultValue={Number.isNaN(local.getTime()) ? '' : local.toISOString().slice(0, 16)}
      ref={(input) => input?.setCustomValidity(past)}
      error={past || error}
      onChange={({ target }) => set(target.value ? new Date(target.value).toISOString() : undefined)}
    />
  );
}

/** One that is off is left out of the request, unless it was there to begin with. */
export function SwitchField({ name, ...props }: Named): ReactNode {
  const { value, base, set, error } = useField<boolean>(name);
  const off = base === undefined ? undefined : false;
  return (
    <Switch {...props} checked={value ?? false} error={error} onChange={({ target }) => set(target.checked || off)} />
  );
}

/** The choice `''` is left out of the request. */
export function ChoiceField({ name, ...props }: Named & NativeSelectProps): ReactNode {
  const { value, set, error } = useField<string>(name);
  return (
    <NativeSelect
      {...props}
      value={value ?? ''}
      error={error}
      onChange={(event) => set(event.target.value || undefined)}
    />
  );
}

/** Turns a group of settings on as `blank`, or as they were before they were turned off. */
export function OptionField({ name, blank, ...props }: Named & { blank: object }): ReactNode {
  const { value, set } = useField<object>(name);
  const last = useLastGiven(value);
  return (
    <Switch
      {...props}
      checked={Boolean(value)}
      onChange={({ target }) => set(target.checked ? (last ?? blank) : null)}
    />
  );
}

export function ChecksField({ name, options, ...props }: Named & { options: string[] }): ReactNode {
  const { value, set, error } = useField<string[]>(name);
  return (
    <Checkbox.Group {...props} value={value ?? []} error={error} onChange={set}>
      <Group my={6}>
        {[...new Set([...options, ...(value ?? [])])].map((option) => (
          <Checkbox key={option} value={option} label={option} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}
