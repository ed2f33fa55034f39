import { Button, Fieldset, Group, Stack } from '@mantine/core';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { useChange } from '../api/queries';
import { MisspellingError } from '../api/request';
import { Problem } from '../ui/notice';
import { DraftContext, type Draft } from './draft';
import { SaveAnyway } from './save-anyway';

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
    setUnplaced(input ? null : draft.error);
  }, [draft.error]);
  return (
    <DraftContext value={draft}>
      <Fieldset ref={fields} variant="unstyled" disabled={readOnly} miw={0} m={0}>
        <Stack>
          {children}
          <Problem error={unplaced} />
        </Stack>
      </Fieldset>
    </DraftContext>
  );
}

interface Props<T> {
  initial: T;
  /** The button's text. */
  submit: string;
  /** Resolves with the API's answer, whose warnings are then shown. */
  save: (value: T, force: boolean) => Promise<unknown>;
  /** Announced after saving. */
  done?: string;
  readOnly?: boolean;
  /** More buttons. */
  actions?: ReactNode;
  children: ReactNode;
}

export function Form<T extends object>({
  initial,
  submit,
  save,
  done,
  readOnly,
  actions,
  children,
}: Props<T>): ReactNode {
  const [value, update] = useState<object>(initial);
  const change = useChange((force: boolean) => save(value as T, force), done);
  /** "Save anyway" is for the draft that was refused, so an edit withdraws it. */
  const edit: Draft['update'] = (next) => {
    update(next);
    if (change.error instanceof MisspellingError) change.reset();
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        change.mutate(false);
      }}
    >
      <Fields draft={{ value, update: edit, error: change.error }} readOnly={readOnly}>
        {children}
      </Fields>
      <Group justify="flex-end" mt="lg" gap="xs">
        {actions}
        <SaveAnyway error={change.error} onClick={() => change.mutate(true)} />
        {!readOnly && (
          <Button type="submit" loading={change.isPending}>
            {submit}
          </Button>
        )}
      </Group>
    </form>
  );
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
