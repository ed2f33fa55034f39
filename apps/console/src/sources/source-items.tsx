import { Button, Checkbox, Group, Paper, Stack, Text, TextInput } from '@mantine/core';
import type { Source, SourceItem, SourceItems as Listing } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { useAll, useChange } from '../api/queries';
import { send, type Versioned } from '../api/request';
import { useSession } from '../session/session';
import { cut } from '../text/format';
import { LeaveGuard } from '../ui/leave-guard';
import { Loaded } from '../ui/loaded';
import { Notice, Problem } from '../ui/notice';
import { Empty } from '../ui/page';
import { Mono, Revealed } from '../ui/revealed';
import { SaveBar } from '../ui/save-bar';
import { Tag } from '../ui/tag';
import { allowsItem, canBeListed, withItem } from './allowlist';

const MAX_SHOWN = 200;

interface Props {
  path: string;
  source: Versioned<Source>;
  list: 'resources' | 'prompts';
}

/** What the source offers to clients of `/mcp` beside its tools, with the allowlist for it. */
export function SourceItems(props: Props): ReactNode {
  const { path, list } = props;
  const listing = useAll<SourceItem, Listing>(`${path}/${list}`, { refetchOnWindowFocus: false });
  return (
    <Loaded query={listing} waiting={`Asking the server for its ${list}…`}>
      {(found) =>
        found.data.length === 0 ? (
          <Empty title={`No ${list}`} intro="The server lists none." />
        ) : (
          <ItemAllowlist key={JSON.stringify(found.allowed)} {...props} listing={found} />
        )
      }
    </Loaded>
  );
}

function ItemAllowlist({ path, source, list, listing }: Props & { listing: Listing }): ReactNode {
  const mayChange = useSession().may('configure');
  const field = `allowed_${list}` as const;
  const [allowed, setAllowed] = useState(listing.allowed);
  const [search, setSearch] = useState('');
  const save = useChange(
    () => send('PATCH', path, { etag: source.etag, body: { [field]: allowed } }),
    'The allowlist is saved.',
  );
  const names = listing.data.map(({ name }) => name);
  const found = listing.data.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const changed = JSON.stringify(allowed) !== JSON.stringify(listing.allowed);

  return (
    <>
      {source.value[field] === null && listing.allowed.length === 0 && (
        <Notice tone="wait">This source's tools are restricted, so its {list} are hidden until you allow them.</Notice>
      )}
      <Text c="dimmed">
        MCP clients are offered those that are ticked.
        {list === 'resources' && ' A template allows every URI that fits it.'}
      </Text>
      <Group gap="sm">
        {mayChange && (
          <>
            <Button variant="default" onClick={() => setAllowed(['*'])}>
              Allow all
            </Button>
            <Button variant="default" onClick={() => setAllowed([])}>
              Untick all
            </Button>
          </>
        )}
        <TextInput
          type="search"
          ml="auto"
          aria-label={`Find among the ${list}`}
          placeholder="Find"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </Group>
      <Paper component="ul" className="rows" aria-label={`The source's ${list}`} hidden={found.length === 0}>
        {found.slice(0, MAX_SHOWN).map((item, index) => (
          <ItemRow key={index} item={item}>
            <Checkbox
              label={<Mono text={cut(item.name, 200)} />}
              fw={600}
              checked={allowsItem(allowed, item.name)}
              disabled={!mayChange || !(canBeListed(item.name) || allowsItem(allowed, item.name))}
              onChange={(event) => setAllowed(withItem(allowed, item.name, event.target.checked, names))}
            />
          </ItemRow>
        ))}
      </Paper>
      {found.length === 0 && <Text c="dimmed">None has that in its name.</Text>}
      {found.length > MAX_SHOWN && <Text c="dimmed">These are the first {MAX_SHOWN}. Find the others by name.</Text>}
      {changed && <LeaveGuard />}
      <Problem error={save.error} />
      {mayChange && (
        <SaveBar
          changed={changed}
          summary={`${names.filter((name) => allowsItem(allowed, name)).length} of ${names.length} allowed`}
        >
          <Button disabled={!changed} loading={save.isPending} onClick={() => save.mutate()}>
            Save allowlist
          </Button>
        </SaveBar>
      )}
    </>
  );
}

function ItemRow({ item, children }: { item: SourceItem; children: ReactNode }): ReactNode {
  const { name, visible, rule, template, title, description } = item;
  return (
    <li>
      <Group justify="space-between" wrap="nowrap">
        {children}
        <Group gap={4} wrap="nowrap">
          {template && <Tag>template</Tag>}
          <Tag tone={visible ? 'good' : 'idle'}>
            {visible ? 'visible' : `hidden: ${rule === null ? 'not allowed' : `rule ${rule}`}`}
          </Tag>
        </Group>
      </Group>
      <Stack gap={4} ml={32} mt={2}>
        <Text c="dimmed" className="prose">
          <Revealed text={cut([title !== name && title, description].filter(Boolean).join(': '), 300)} />
        </Text>
      </Stack>
    </li>
  );
}
