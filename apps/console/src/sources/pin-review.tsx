import { Button } from '@mantine/core';
import type { SourceTool, UnacceptedTool } from '@toolgate/contracts';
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
}

/**
 * Shows a source's new and changed tool definitions for review. Accepting sends the fingerprint of the definition on
 * show, so one that has changed again is not accepted unseen.
 */
export function PinReview({ path, tools }: Props): ReactNode {
  const storedChanges = useAll<UnacceptedTool>(`${path}/changes`);
  const mayChange = useSession().may('configure');
  const accept = useChange(
    (fingerprint: string) => send('POST', `${path}/accept`, { body: { fingerprints: [fingerprint] } }),
    'The definition is accepted.',
  );
  const unaccepted = (tools ?? []).filter(({ pin }) => pin === 'changed' || pin === 'new');
  const waiting = [
    ...unaccepted.map((tool) => ({ ...tool, personal: false })),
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
        Rules trust the hints of a definition only once it is accepted. A model reads every word of one, so look for
        instructions in it.
      </Notice>
      <Problem error={accept.error} />
      {waiting.slice(0, MAX_SHOWN).map(({ name, fingerprint, pin, previous, definition, personal }) => (
        <Panel
          key={fingerprint}
          title={(pin === 'new' ? 'New tool' : 'Changed definition') + (personal ? ', listed for a user' : '')}
          intro={<Mono text={name} />}
          actions={
            mayChange && (
              <Button
                aria-label={`Accept ${name}`}
                disabled={accept.isPending}
                onClick={() => accept.mutate(fingerprint)}
              >
                Accept
              </Button>
            )
          }
        >
          <JsonDiff before={previous?.definition} after={definition} />
        </Panel>
      ))}
    </>
  );
}
