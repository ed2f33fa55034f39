import { Anchor, Switch, Text } from '@mantine/core';
import type { Source, SourceTool, SourceTools as Listing } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAll } from '../api/queries';
import type { Versioned } from '../api/request';
import { useLastGiven } from '../form/draft';
import { useStoredDraft } from '../form/use-draft';
import { useSession } from '../session/session';
import { cut } from '../text/format';
import { showJson } from '../text/indent-json';
import { Disclosure } from '../ui/disclosure';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Empty } from '../ui/page';
import { Block, Revealed } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { canBeListed, hasSameEntries, type Allowlist } from './allowlist';
import { AllowlistEditor } from './allowlist-editor';
import { PinReview } from './pin-review';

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
              <ToolAllowlist path={path} source={source} tools={tools} />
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

function ToolAllowlist({ path, source, tools }: Props & { tools: SourceTool[] }): ReactNode {
  const { home, may } = useSession();
  const draft = useStoredDraft(path, source, 'The allowlist is saved.');
  const [stored, list] = [draft.base.allowed_tools, draft.value.allowed_tools];
  const ticked = useLastGiven(list) ?? tools.map(({ name }) => name).filter(canBeListed);
  const change = (next: Allowlist): void =>
    draft.update((value) => ({ ...value, allowed_tools: hasSameEntries(next, stored) ? stored : next }));
  return (
    <AllowlistEditor
      noun="tool"
      draft={draft}
      list={list}
      onChange={change}
      rows={tools}
      tags={({ visible, reason, rule }) => (
        <Tag tone={visible ? 'good' : reason === 'unpinned' ? 'wait' : 'idle'}>
          {visible ? 'visible' : `hidden: ${HIDDEN_BECAUSE[reason ?? ''] ?? `rule ${rule}`}`}
        </Tag>
      )}
      details={({ description, definition }) => (
        <>
          <Text c="dimmed" className="prose">
            <Revealed text={cut(description, 300)} />
          </Text>
          <Disclosure label="Definition">{() => <Block text={showJson(definition)} />}</Disclosure>
        </>
      )}
      control={() => (
        <Switch
          mr="auto"
          label="Allow every tool, also those that the server adds later"
          disabled={!may('configure')}
          checked={list === null}
          onChange={(event) => change(event.target.checked ? null : ticked)}
        />
      )}
      nextStep={
        <Anchor component={Link} to={`${home}/rules`} mr="xs">
          Hold or deny calls with a rule
        </Anchor>
      }
    />
  );
}
