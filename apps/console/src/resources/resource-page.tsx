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
  removal: { verb: string; consequence: string; mustTypeName?: boolean };
  /** Shows the answer of the POST that creates a resource with a secret, which can be shown only once. */
  reveal?: (created: T) => ReactNode;
  onCreated?: (created: T) => void;
  children?: ReactNode;
}

/** A list of resources, with dialogs to add, edit and remove one. */
export function ResourcePage<T extends Item>(props: Props<T>): ReactNode {
  const { title, intro, advice, noun, path, mayChange, columns, blank, fields, removal, reveal, children } = props;
  const list = useAll<T>(path);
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
      <Button
        variant="default"
        size="xs"
        aria-label={`${open} ${item.name}`}
        onClick={() => setDialog({ title: `${open} ${item.name}`, editing: item })}
      >
        {open}
      </Button>
      {mayChange && <Confirm {...removal} size="xs" name={item.name} act={() => send('DELETE', pathOf(item))} />}
    </Group>
  );

  return (
    <Page title={title} intro={intro} actions={add}>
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
                rows={data}
                idOf={pathOf}
                columns={[
                  { title: 'Name', cell: ({ name }) => <b>{name}</b> },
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
