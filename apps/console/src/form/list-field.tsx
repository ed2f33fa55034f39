import { Pill, Switch, TagsInput, type TagsInputProps } from '@mantine/core';
import { useRef, useState, type ReactNode } from 'react';
import { useField, useLastGiven, type Named } from './draft';
import { splitEntries, type EntryKind } from './split-entries';

interface Props extends Named, Omit<TagsInputProps, keyof Named | 'data'> {
  /** What an entry may hold, and so what parts one from the next. */
  of?: EntryKind;
  /** Suggestions. */
  data?: string[];
}

/** What is typed is in the draft at once, and shows as entries on Enter or on leaving the field. */
function Entries({ name, of = 'words', empty, ...props }: Props & { empty: string[] | undefined }): ReactNode {
  const { value, set, error } = useField<string[]>(name);
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState('');
  /** The entries of the draft that are still shown as text. */
  const [typed, setTyped] = useState<string[]>([]);
  const shown = (value ?? []).filter((entry) => !typed.includes(entry));
  const split = (added: string): string[] => (props.data?.includes(added) ? [added] : splitEntries(added, of));
  const store = (entries: string[]): void => set(entries.length > 0 ? [...new Set(entries)] : empty);
  const show = (next: string): void => {
    setText(next);
    if (next === '') setTyped([]);
  };
  return (
    <TagsInput
      splitChars={[]}
      acceptValueOnBlur={false}
      isDuplicate={(entry, entries) => entries.includes(entry)}
      autoCapitalize="off"
      spellCheck={false}
      {...props}
      placeholder={
        (shown.length === 0 && props.placeholder) ||
        (of === 'lines' ? 'Type one, then press Enter' : 'Separate with commas')
      }
      ref={input}
      value={shown}
      // Mantine hides these buttons from the keyboard, which could then remove only the last entry.
      renderPill={({ value: entry, onRemove }) => (
        <Pill
          withRemoveButton
          onRemove={onRemove}
          removeButtonProps={{
            'aria-label': `Remove ${entry}`,
            'aria-hidden': undefined,
            tabIndex: 0,
            onClick: ({ detail }) => detail === 0 && input.current?.focus(),
          }}
        >
          {entry}
        </Pill>
      )}
      error={error}
      searchValue={text}
      onSearchChange={show}
      onInput={({ currentTarget }) => {
        const entries = split(currentTarget.value).filter((entry) => !shown.includes(entry));
        setTyped(entries);
        store([...shown, ...entries]);
      }}
      onChange={(next) => {
        const [added] = next.slice(shown.length);
        store(added === undefined ? [...next, ...typed] : [...shown, ...split(added)]);
        show('');
      }}
      onBlur={() => {
        // Entries may take another line, which would move a button from under the pointer that is pressing it.
        if (document.querySelector('button:active')) addEventListener('mouseup', () => show(''), { once: true });
        else show('');
      }}
    />
  );
}

/** A list that is typed or pasted. If it began as left out of the request, it is left out while it is empty. */
export function ListField(props: Props): ReactNode {
  return <Entries {...props} empty={useField(props.name).base === undefined ? undefined : []} />;
}

/** A list with a switch for null, which means "all". An empty list means "none". */
export function LimitField({ all, ...props }: Props & { all: string }): ReactNode {
  const { value, set } = useField<string[]>(props.name);
  const last = useLastGiven(value);
  return (
    <>
      <Switch label={all} checked={!value} onChange={({ target }) => set(target.checked ? null : (last ?? []))} />
      {value && <Entries {...props} empty={[]} />}
    </>
  );
}
