import { Anchor, Button, Group, Paper } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { isDemoUrl, type Source } from '@toolgate/contracts';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { useAll } from '../api/queries';
import { Form } from '../form/form';
import { FormDialog } from '../form/form-dialog';
import { releaseDrafts } from '../form/open-drafts';
import { createNamed } from '../resources/create-named';
import { useSession } from '../session/session';
import { cut } from '../text/format';
import { DataTable, type Column } from '../ui/data-table';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { Mono } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { NewSourceFields } from './source-fields';
import { ChangesTag } from './tool-changes';
import { ToolSearch } from './tool-search';

const columns: Column<Source>[] = [
  {
    title: 'Label',
    cell: ({ label, url }) => (
      <Group gap="2px 6px">
        <Anchor component={Link} to={label} fw={600}>
          {label}
        </Anchor>
        {isDemoUrl(url) && <Tag>example</Tag>}
        <ChangesTag label={label} />
      </Group>
    ),
  },
  { title: 'Address', cell: ({ url, command }) => <Mono text={url ?? `command ${command}`} /> },
  {
    title: 'Allowed tools',
    cell: ({ allowed_tools: names }) =>
      names?.length ? <Mono text={cut(names.join(', '), 90)} /> : names ? 'None' : 'All',
  },
  {
    title: 'Settings',
    cell: ({ openapi, oauth, pin, untrusted, untrusted_tools, sign_context, defer_loading }) => (
      <Group gap={4}>
        {openapi && <Tag>OpenAPI</Tag>}
        {oauth && <Tag>OAuth</Tag>}
        {pin && <Tag>pinned</Tag>}
        {defer_loading && <Tag>found by search</Tag>}
        {sign_context && <Tag>signed context</Tag>}
        {untrusted && <Tag tone="wait">untrusted</Tag>}
        {!untrusted && untrusted_tools.length > 0 && <Tag tone="wait">untrusted tools</Tag>}
      </Group>
    ),
  },
];

export function SourcesPage(): ReactNode {
  const { api, may } = useSession();
  const navigate = useNavigate();
  const [adding, { open, close }] = useDisclosure();
  const create = async (source: { label: string }, force: boolean): Promise<unknown> => {
    const answer = await createNamed(`${api}/sources`, 'label', source, force);
    releaseDrafts();
    await navigate(source.label.trim());
    return answer;
  };
  const advice =
    'Add an MCP server or a REST API by its URL. You will see its tools at once, and can tick the ones to allow.';
  return (
    <Page
      title="Sources"
      intro="The MCP servers and REST APIs whose tools models may use."
      actions={
        may('configure') && (
          <Button leftSection={<Plus size={16} />} onClick={open}>
            Add source
          </Button>
        )
      }
    >
      <Loaded query={useAll<Source>(`${api}/sources`)}>
        {({ data }) =>
          data.length === 0 ? (
            <Empty title="No sources yet" intro={may('configure') ? advice : 'An operator can add one.'} />
          ) : (
            <>
              <Paper>
                <DataTable label="Sources" rows={data} columns={columns} idOf={({ label }) => label} />
              </Paper>
              <ToolSearch />
            </>
          )
        }
      </Loaded>
      <FormDialog opened={adding} onClose={close} title="Add a source">
        <Form initial={{ label: '' }} submit="Add and list tools" save={create}>
          <NewSourceFields />
        </Form>
      </FormDialog>
    </Page>
  );
}
