import { Button, Text } from '@mantine/core';
import type { Source, SourceItem, SourceItems as Listing } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll } from '../api/queries';
import type { Versioned } from '../api/request';
import { useStoredDraft } from '../form/use-draft';
import { useSession } from '../session/session';
import { cut } from '../text/format';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Empty } from '../ui/page';
import { Revealed } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { hasSameEntries, withTicked, type Allowlist } from './allowlist';
import { AllowlistEditor } from './allowlist-editor';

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
          <ItemAllowlist {...props} listing={found} />
        )
      }
    </Loaded>
  );
}

function ItemAllowlist({ path, source, list, listing }: Props & { listing: Listing }): ReactNode {
  const mayChange = useSession().may('configure');
  const field = `allowed_${list}` as const;
  const noun = list === 'resources' ? 'resource' : 'prompt';
  const draft = useStoredDraft(path, source, 'The allowlist is saved.');
  // What null allows depends on the source's other settings, so the listing says it.
  const [stored, allowed] = [draft.base[field], draft.value[field] ?? listing.allowed];
  const change = (next: Allowlist): void =>
    draft.update((value) => ({ ...value, [field]: hasSameEntries(next, stored ?? listing.allowed) ? stored : next }));

  return (
    <>
      {source.value[field] === null && listing.allowed.length === 0 && (
        <Notice tone="wait">This source's tools are restricted, so its {list} are hidden until you allow them.</Notice>
      )}
      <Text c="dimmed">
        MCP clients are offered those that are ticked.
        {list === 'resources' && ' A template allows every URI that fits it.'}
      </Text>
      <AllowlistEditor
        noun={noun}
        draft={draft}
        list={allowed}
        onChange={change}
        rows={listing.data}
        tags={({ template, visible, rule }) => (
          <>
            {template && <Tag>template</Tag>}
            <Tag tone={visible ? 'good' : 'idle'}>
              {visible ? 'visible' : `hidden: ${rule === null ? 'not allowed' : `rule ${rule}`}`}
            </Tag>
          </>
        )}
        details={({ name, title, description }) => (
          <Text c="dimmed" className="prose">
            <Revealed text={cut([title !== name && title, description].filter(Boolean).join(': '), 300)} />
          </Text>
        )}
        control={(found) =>
          mayChange && (
            <Button variant="default" onClick={() => change(found ? withTicked(noun, allowed, found) : ['*'])}>
              Allow all
            </Button>
          )
        }
      />
    </>
  );
}
