import { Anchor } from '@mantine/core';
import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useSession } from '../session/session';
import { Mono } from '../ui/revealed';

export function RunLink({ id, children }: { id: string; children: ReactNode }): ReactNode {
  return (
    <Anchor component={Link} to={`${useSession().home}/audit/runs/${encodeURIComponent(id)}`} underline="always">
      {children}
    </Anchor>
  );
}

/** The runs other than `runId` that asked for the same call under one approval, for a list of facts. */
export function sharingFacts({ run_ids, run_id, nonce }: CallRecord, runId: string): Record<string, ReactNode> {
  const others = run_ids.filter((id) => id !== runId);
  return {
    'Shared with':
      others.length > 0 &&
      others.map((id) => (
        <div key={id}>
          <RunLink id={id}>
            <Mono text={id} />
          </RunLink>
          {id === run_id && nonce !== null && ', which sent it'}
        </div>
      )),
  };
}
