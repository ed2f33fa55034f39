import { Button, Group, Paper } from '@mantine/core';
import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useAll } from '../api/queries';
import { send } from '../api/request';
import { Form } from '../form/form';
import { FormDialog } from '../form/form-dialog';
import { ShownOnce } from '../form/shown-once';
import { Confirm } from '../ui/confirm';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { Revealed } from '../ui/revealed';
import { TestButton } from '../ui/test-button';
import { createNamed } from './create-named';
import { Editor } from './editor';

interface Item {
  name: string;
  /** Present when the server assigns an id. */
  id?: string;
}

interface Props<T> {
  title: string;
  intro: string;
  /** What to do while the list is empty. */
  advice: string;
  /** Who can add one, for a member who cannot. */
  addedBy?: string;
  noun: string;
  /** The list's path in the admin API. */
  path: string;
  mayChange: boolean;
  columns: Column<T>[];
  blank: () => object;
  fields: (isNew: boolean) => ReactNode;
  removal: { verb: string; consequence: string; mustTypeName?: boolean; about?: (item: T) => ReactNode };
  /** Shown after a name. */
  besideName?: (item: T) => ReactNode;
  /** What tells an item from others of its name. */
  distinction?: (item: T) => string;
  /** Gives each item a button for its `test` route, and says this when the test passes. */
  testPassed?: string;
  /** Shown above the list. */
  notice?: ReactNode;
  /** Shows the answer of the POST that creates a resource with a secret, which can be shown only once. */
  reveal?: (created: T) => ReactNode;
  onCreated?: (created: T) => void;
  children?: ReactNode;
}

/** Gives an item's name, with its distinction if another has that name too. */
function namer<T extends Item>(items: T[], distinction: Props<T>['distinction']): (item: T) => string {
  const counts = new Map<string, number>();
  for (const { name } of items) counts.set(name, (counts.get(name) ?? 0) + 1);
  return (item) => (distinction && counts.get(item.name) !== 1 ? `${item.name} (${distinction(item)})` : item.name);
}

/** A list of resources, with dialogs to add, edit and remove one. */
export function ResourcePage<T extends Item>(props: Props<T>): ReactNode {
  const { title, intro, advice, noun, path, mayChange, columns, blank, fields, removal, reveal, children } = props;
  const list = useAll<T>(path);
  const nameOf = namer(list.data?.data ?? [], props.distinction);
  const [dialog, setDialog] = useState<{ title: string; editing?: T; created?: T } | null>(null);
  const close = (): void => setDialog(null);
  const pathOf = (item: T): string => `${path}/${encodeURIComponent(item.id ?? item.name)}`;

  const create = async (body: object, force: boolean): Promise<unknown> => {
    const created = (await (reveal
      ? send('POST', path, { body, force })
      : createNamed(path, 'name', body, force))) as T;
    props.onCreated?.(created);
    setDialog(reveal ? { title: `Your new ${noun}`, created } : null);
    return created;
  };
  const add = mayChange && (
    <Button
      leftSection={<Plus size={16} />}
      onClick={() => setDialog({ title: `Add ${/^[aeiou]/.test(noun) ? 'an' : 'a'} ${noun}` })}
    >
      Add {noun}
    </Button>
  );
  const open = mayChange ? 'Edit' : 'View';
  const actions = (item: T): ReactNode => (
    <Group gap="xs" justify="flex-end" wrap="nowrap">
      {mayChange && props.testPassed && <TestButton path={pathOf(item)} name={item.name} passed={props.testPassed} />}
      <Button
        variant="default"
        size="xs"
        aria-label={`${open} ${nameOf(item)}`}
        onClick={() => setDialog({ title: `${open} ${nameOf(item)}`, editing: item })}
      >
        {open}
      </Button>
      {mayChange && (
        <Confirm {...removal} size="xs" name={nameOf(item)} act={() => send('DELETE', pathOf(item))}>
          {removal.about?.(item)}
        </Confirm>
      )}
    </Group>
  );

  const name = (item: T): ReactNode => (
    <>
      <b>
        <Revealed text={item.name} />
      </b>{' '}
      {props.besideName?.(item)}
    </>
  );

  return (
    <Page title={title} intro={intro} actions={add}>
      {props.notice}
      <Loaded query={list}>
        {({ data }) =>
          data.length === 0 ? (
            <Empty
              title={`No ${noun}s yet`}
              intro={mayChange ? advice : `${props.addedBy ?? 'An operator'} can add one.`}
            />
          ) : (
            <Paper>
              <DataTable
                label={title}
                rows={data.toSorted((a, b) => a.name.localeCompare(b.name))}
                idOf={pathOf}
                columns={[
                  { title: 'Name', cell: name },
                  ...columns,
                  { title: 'Actions', kind: 'actions', cell: actions },
                ]}
              />
            </Paper>
          )
        }
      </Loaded>
      {children}
      <FormDialog
        opened={dialog !== null}
        onClose={close}
        title={dialog?.title}
        closeOnEscape={!dialog?.created}
        withCloseButton={!dialog?.created}
      >
        {dialog?.created ? (
          <ShownOnce onDone={close}>{reveal?.(dialog.created)}</ShownOnce>
        ) : dialog?.editing ? (
          <Editor path={pathOf(dialog.editing)} readOnly={!mayChange} onSaved={close}>
            {fields(false)}
          </Editor>
        ) : (
          dialog && (
            <Form initial={blank()} submit={`Create ${noun}`} save={create}>
              {fields(true)}
            </Form>
          )
        )}
      </FormDialog>
    </Page>
  );
}
