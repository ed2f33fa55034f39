import { Button } from '@mantine/core';
import type { SourceTool } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useChange } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';
import { JsonDiff } from '../ui/json-diff';
import { Notice, Problem } from '../ui/notice';
import { Panel } from '../ui/page';
import { Mono } from '../ui/revealed';

const MAX_SHOWN = 20;

/** Accepting names the fingerprint of what is on show, so a definition that changes again stays hidden. */
export function PinReview({ path, tools }: { path: string; tools: SourceTool[] }): ReactNode {
  const mayChange = useSession().may('configure');
  const accept = useChange(
    (fingerprint: string) => send('POST', `${path}/accept`, { body: { fingerprints: [fingerprint] } }),
    'The definition is accepted.',
  );
  const waiting = tools.filter(({ pin }) => pin === 'changed' || pin === 'new');
  if (waiting.length === 0) return null;
  return (
    <>
      <Notice tone="wait">
        {waiting.length === 1 ? 'One tool is' : `${waiting.length} tools are`} hidden until you accept what the server
        says now. A model reads every word of a definition, so look for instructions in it.
      </Notice>
      <Problem error={accept.error} />
      {waiting.slice(0, MAX_SHOWN).map(({ name, fingerprint, pin, previous, definition }) => (
        <Panel
          key={fingerprint}
          title={pin === 'new' ? 'New tool' : 'Changed definition'}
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
