import { Anchor, Button, Checkbox, Group, Paper, Stack, Switch, Text, TextInput } from '@mantine/core';
import type { Source, SourceTool, SourceTools as Listing } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useAll, useChange } from '../api/queries';
import { send, type Versioned } from '../api/request';
import { useSession } from '../session/session';
import { cut, plural } from '../text/format';
import { showJson } from '../text/indent-json';
import { Disclosure } from '../ui/disclosure';
import { LeaveGuard } from '../ui/leave-guard';
import { Loaded } from '../ui/loaded';
import { Notice, Problem } from '../ui/notice';
import { Empty } from '../ui/page';
import { Block, Mono, Revealed } from '../ui/revealed';
import { SaveBar } from '../ui/save-bar';
import { Tag } from '../ui/tag';
import { allows, canBeListed, withTool } from './allowlist';
import { PinReview } from './pin-review';

const MAX_SHOWN = 200;
const MAX_OPEN_WARNINGS = 5;

const HIDDEN_BECAUSE: Record<string, string> = {
  not_allowed: 'not allowed',
  denied_tool: 'denied',
  unpinned: 'awaits review',
};

const isByExchange = ({ oauth }: Source): boolean => ['token_exchange', 'id_jag'].includes(oauth?.grant_type ?? '');

interface Props {
  path: string;
  source: Versioned<Source>;
}

export function SourceTools({ path, source }: Props): ReactNode {
  const listing = useAll<SourceTool, Listing>(`${path}/tools`, { refetchOnWindowFocus: false });
  return (
    <>
      <Loaded query={listing} waiting="Asking the server for its tools…">
        {({ data: tools, instructions, warnings }) => (
          <>
            <Warnings warnings={warnings} />
            <PinReview path={path} tools={tools} instructions={instructions} />
            {instructions?.visible && (
              <Disclosure label="The server's instructions, which models read">
                {() => <Block text={instructions.text} />}
              </Disclosure>
            )}
            {tools.length === 0 ? (
              <Empty
                title="No tools"
                intro={
                  isByExchange(source.value)
                    ? 'They appear here once a user has been shown them.'
                    : 'The server answers, but lists no tools. Check the URL and the credentials under Settings.'
                }
              />
            ) : (
              <AllowlistEditor
                key={JSON.stringify(source.value.allowed_tools)}
                path={path}
                source={source}
                tools={tools}
              />
            )}
          </>
        )}
      </Loaded>
      {listing.error && (
        <Text c="dimmed">
          “Check connection” says which step fails. The address and credentials are under Settings.
        </Text>
      )}
      {listing.error && !listing.data && <PinReview path={path} />}
    </>
  );
}

function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  const notices = (): ReactNode =>
    warnings.map((warning, index) => (
      <Notice key={index} tone="wait">
        <Revealed text={warning} />
      </Notice>
    ));
  if (warnings.length <= MAX_OPEN_WARNINGS) return notices();
  return <Disclosure label={`${warnings.length} warnings about tools that were left out`}>{notices}</Disclosure>;
}

function AllowlistEditor({ path, source: { value: source, etag }, tools }: Props & { tools: SourceTool[] }): ReactNode {
  const { home, may } = useSession();
  const mayChange = may('configure');
  const [list, setList] = useState(source.allowed_tools);
  const [search, setSearch] = useState('');
  const save = useChange(
    () => send('PUT', path, { etag, body: { ...source, allowed_tools: list } }),
    'The allowlist is saved.',
  );
  const names = tools.map(({ name }) => name);
  const found = tools.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const changed = JSON.stringify(list) !== JSON.stringify(source.allowed_tools);

  return (
    <>
      <Group gap="sm">
        <Switch
          mr="auto"
          label="Allow every tool, also those that the server adds later"
          disabled={!mayChange}
          checked={list === null}
          onChange={(event) => setList(event.target.checked ? null : names.filter(canBeListed))}
        />
        {mayChange && (
          <Button variant="default" onClick={() => setList([])}>
            Untick all
          </Button>
        )}
        <TextInput
          type="search"
          aria-label="Find a tool"
          placeholder="Find a tool"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </Group>
      <Paper component="ul" className="rows" aria-label="Tools" hidden={found.length === 0}>
        {found.slice(0, MAX_SHOWN).map((tool) => (
          <ToolRow key={tool.name} tool={tool}>
            <Checkbox
              label={<Mono text={tool.name} />}
              fw={600}
              checked={allows(list, tool.name)}
              disabled={!mayChange || !(canBeListed(tool.name) || allows(list, tool.name))}
              onChange={(event) => setList(withTool(list, tool.name, event.target.checked, names))}
            />
          </ToolRow>
        ))}
      </Paper>
      {found.length === 0 && <Text c="dimmed">No tool has that in its name.</Text>}
      {found.length > MAX_SHOWN && <Text c="dimmed">These are the first {MAX_SHOWN}. Find the others by name.</Text>}
      {changed && <LeaveGuard />}
      <Problem error={save.error} />
      {mayChange && (
        <SaveBar
          changed={changed}
          summary={`${names.filter((name) => allows(list, name)).length} of ${plural(names.length, 'tool')} allowed`}
        >
          {!changed && (
            <Anchor component={Link} to={`${home}/rules`} mr="xs">
              Hold or deny calls with a rule
            </Anchor>
          )}
          <Button disabled={!changed} loading={save.isPending} onClick={() => save.mutate()}>
            Save allowlist
          </Button>
        </SaveBar>
      )}
    </>
  );
}

function ToolRow({ tool, children }: { tool: SourceTool; children: ReactNode }): ReactNode {
  const { visible, reason, rule, description, definition } = tool;
  return (
    <li>
      <Group justify="space-between" wrap="nowrap">
        {children}
        <Tag tone={visible ? 'good' : reason === 'unpinned' ? 'wait' : 'idle'}>
          {visible ? 'visible' : `hidden: ${HIDDEN_BECAUSE[reason ?? ''] ?? `rule ${rule}`}`}
        </Tag>
      </Group>
      <Stack gap={4} ml={32} mt={2}>
        <Text c="dimmed" className="prose">
          <Revealed text={cut(description, 300)} />
        </Text>
        <Disclosure label="Definition">{() => <Block text={showJson(definition)} />}</Disclosure>
      </Stack>
    </li>
  );
}
