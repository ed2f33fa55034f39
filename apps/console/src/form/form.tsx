import { Button, Fieldset, Group, Stack } from '@mantine/core';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { ApiError } from '../api/request';
import { Problem } from '../ui/notice';
import { Conflict } from './conflict';
import { DraftContext, type Draft } from './draft';
import { SaveAnyway } from './save-anyway';
import { useDraft, type SavableDraft } from './use-draft';

/** Provides the draft to the fields inside it. An API error is shown at the field that it names, or else below them. */
export function Fields({
  draft,
  readOnly,
  children,
}: {
  draft: Draft;
  readOnly?: boolean;
  children: ReactNode;
}): ReactNode {
  const fields = useRef<HTMLFieldSetElement>(null);
  const [unplaced, setUnplaced] = useState<Error | null>(null);
  useEffect(() => {
    const input = fields.current?.querySelector<HTMLElement>('[aria-invalid=true]');
    input?.closest('details')?.setAttribute('open', '');
    input?.focus();
    const position = /\(at position (\d+)\)$/.exec(draft.error?.message ?? '')?.[1];
    if (position && input instanceof HTMLTextAreaElement) input.setSelectionRange(+position, +position + 1);
    setUnplaced(input ? null : inWords(draft.error));
  }, [draft.error]);
  return (
    <DraftContext value={draft}>
      <Fieldset ref={fields} variant="unstyled" disabled={readOnly} miw={0} m={0}>
        <Stack key={draft.generation}>
          {children}
          <Problem error={unplaced} />
        </Stack>
      </Fieldset>
    </DraftContext>
  );
}

/** Names the field at fault as a reader would: `rules[0].window_seconds` is "Rules 1, window seconds". */
function inWords(error: Error | null): Error | null {
  if (!(error instanceof ApiError) || !error.param || error.problem === error.message) return error;
  const place = error.param
    .replace(/\[(\d+)\]/g, (_, index: string) => ` ${Number(index) + 1}`)
    .replaceAll('.', ', ')
    .replaceAll('_', ' ');
  return new Error(`${place.charAt(0).toUpperCase()}${place.slice(1)}: ${error.problem}`);
}

interface Layout {
  /** The button's text. */
  submit: string;
  readOnly?: boolean;
  children: ReactNode;
}

export function DraftForm({ draft, submit, readOnly, children }: Layout & { draft: SavableDraft<object> }): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        draft.save(false);
      }}
    >
      <Stack>
        <Fields draft={draft} readOnly={readOnly}>
          {children}
        </Fields>
        <Conflict draft={draft} />
        {!readOnly && (
          <Group justify="flex-end" mt={4} gap="xs">
            <SaveAnyway draft={draft} />
            <Button type="submit" loading={draft.saving}>
              {submit}
            </Button>
          </Group>
        )}
      </Stack>
    </form>
  );
}

interface Props<T> extends Layout {
  initial: T;
  /** Resolves with the API's answer, whose warnings are then shown. */
  save: (value: T, force: boolean) => Promise<unknown>;
  /** Announced after saving. */
  done?: string;
  unguarded?: boolean;
}

/** A form for something that is not stored yet. */
export function Form<T extends object>({ initial, save, done, unguarded, ...layout }: Props<T>): ReactNode {
  const [blank] = useState({ value: initial, etag: null });
  const draft = useDraft<T>(blank, {
    write: async (value, _base, force) => ({ value: await save(value, force), etag: null }),
    done,
    unguarded,
  });
  return <DraftForm draft={draft} {...layout} />;
}

/** Fields that most people can leave alone. */
export function More({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <details>
      <summary>{label}</summary>
      <Stack mt="sm">{children}</Stack>
    </details>
  );
}
