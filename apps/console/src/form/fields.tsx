import {
  Checkbox,
  Group,
  NativeSelect,
  Switch,
  TagsInput,
  Textarea,
  TextInput,
  type NativeSelectProps,
  type TagsInputProps,
  type TextareaProps,
  type TextInputProps,
} from '@mantine/core';
import { useId, type ReactNode } from 'react';
import { useField } from './draft';

interface Named {
  name: string;
  label: string;
  description?: string;
}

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

/** A stored secret shows as its mask. Saving the mask leaves the secret as it is, and an empty field removes it. */
export function SecretField({ name, ...props }: Named & TextInputProps): ReactNode {
  const { value, set, error } = useField<string>(name);
  return (
    <TextInput
      {...props}
      type="password"
      autoComplete="new-password"
      value={value ?? ''}
      error={error}
      onFocus={(event) => event.target.select()}
      onChange={(event) => set(event.target.value || null)}
    />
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

/** A time that is typed in the reader's time zone, and stored in the draft as UTC. */
export function TimeField({ name, ...props }: Named): ReactNode {
  const { value, set, error } = useField<string>(name);
  const date = new Date(value ?? NaN);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return (
    <TextInput
      {...props}
      type="datetime-local"
      max="9999-12-30T23:59"
      defaultValue={Number.isNaN(local.getTime()) ? '' : local.toISOString().slice(0, 16)}
      error={error}
      onChange={({ target }) => set(target.value ? new Date(target.value).toISOString() : undefined)}
    />
  );
}

export function SwitchField({ name, ...props }: Named): ReactNode {
  const { value, set, error } = useField<boolean>(name);
  return <Switch {...props} checked={value ?? false} error={error} onChange={(event) => set(event.target.checked)} />;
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

/** Enter, or leaving the field, adds an entry. A comma does not, since a pattern may hold one. */
export function ListField({ name, ...props }: Named & TagsInputProps): ReactNode {
  const { value, set, error } = useField<string[]>(name);
  return (
    <TagsInput
      splitChars={[]}
      isDuplicate={(entry, entries) => entries.includes(entry)}
      placeholder="Type, then press Enter"
      {...props}
      value={value ?? []}
      error={error}
      onChange={set}
    />
  );
}

/** A list with a switch for null, which means "all". An empty list means "none". */
export function LimitField({ all, ...props }: Named & TagsInputProps & { all: string }): ReactNode {
  const { value, set } = useField<string[]>(props.name);
  return (
    <>
      <Switch label={all} checked={!value} onChange={(event) => set(event.target.checked ? null : [])} />
      {value && <ListField {...props} />}
    </>
  );
}
