import { Button } from '@mantine/core';
import type { SourceInstructions, SourceTool, UnacceptedTool } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll, useChange } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { JsonDiff } from '../ui/json-diff';
import { Notice, Problem } from '../ui/notice';
import { Panel } from '../ui/page';
import { Mono } from '../ui/revealed';

const MAX_SHOWN = 20;

const toolsAre = (count: number): string => (count === 1 ? 'One tool is' : `${count} tools are`);

interface Props {
  path: string;
  /** The source's own listing. Absent when it lists only with a user's credentials, or is down. */
  tools?: SourceTool[];
  instructions?: SourceInstructions | null;
}

type Waiting = Pick<SourceTool, 'name' | 'fingerprint' | 'pin' | 'previous' | 'definition'> &
  Pick<UnacceptedTool, 'kind' | 'personal'>;

const isUnaccepted = ({ pin }: Pick<SourceTool, 'pin'>): boolean => pin === 'changed' || pin === 'new';

function titleOf({ kind, pin, personal }: Waiting): string {
  const titles = kind === 'tool' ? ['New tool', 'Changed definition'] : ['New instructions', 'Changed instructions'];
  return `${titles[pin === 'new' ? 0 : 1]}${personal ? ', listed for a user' : ''}`;
}

/** Instructions are prose, so they are compared line by line. */
function comparable(kind: Waiting['kind'], definition: unknown): unknown {
  return kind === 'tool' ? definition : (definition as { instructions: string } | undefined)?.instructions.split('\n');
}

/**
 * Shows a source's new and changed tools and instructions for review. Accepting sends the fingerprint of the definition on
 * show, so one that has changed again is not accepted unseen.
 */
export function PinReview({ path, tools, instructions }: Props): ReactNode {
  const storedChanges = useAll<UnacceptedTool>(`${path}/changes`);
  const mayChange = useSession().may('configure');
  const accept = useChange(
    (fingerprint: string) => send('POST', `${path}/accept`, { body: { fingerprints: [fingerprint] } }),
    'The definition is accepted.',
  );
  const unaccepted = (tools ?? []).filter(isUnaccepted);
  const unreviewed = instructions && isUnaccepted(instructions) ? [instructions] : [];
  const waiting: Waiting[] = [
    ...unreviewed.map(({ text, ...state }) => ({
      ...state,
      kind: 'instructions' as const,
      name: '',
      definition: { instructions: text },
      personal: false,
    })),
    ...unaccepted.map((tool) => ({ ...tool, kind: 'tool' as const, personal: false })),
    ...(storedChanges.data?.data ?? []).filter(({ personal }) => personal || !tools),
  ];
  if (waiting.length === 0) return <Problem error={storedChanges.error} />;
  const hidden = tools?.filter(({ reason }) => reason === 'unpinned').length ?? 0;
  const offered = unaccepted.filter(({ visible }) => visible).length;
  return (
    <>
      <Notice tone="wait">
        {hidden > 0 && `${toolsAre(hidden)} hidden until you accept what the server says now. `}
        {offered > 0 && `${toolsAre(offered)} already offered to models with a definition that nobody has accepted. `}
        {unreviewed.map(({ visible }) =>
          visible
            ? "Models already read the server's instructions, which nobody has accepted. "
            : "The server's instructions are withheld until you accept them. ",
        )}
        Rules trust the hints of a definition only once it is accepted. A model reads every word of one, so look for
        instructions in it.
      </Notice>
      <Problem error={accept.error} />
      {waiting.slice(0, MAX_SHOWN).map((item) => (
        <Panel
          key={item.fingerprint}
          title={titleOf(item)}
          intro={item.kind === 'tool' && <Mono text={item.name} />}
          actions={
            mayChange && (
              <Button
                aria-label={`Accept ${item.kind === 'tool' ? item.name : 'the instructions'}`}
                disabled={accept.isPending}
                onClick={() => accept.mutate(item.fingerprint)}
              >
                Accept
              </Button>
            )
          }
        >
          <JsonDiff
            before={comparable(item.kind, item.previous?.definition)}
            after={comparable(item.kind, item.definition)}
          />
        </Panel>
      ))}
    </>
  );
}
