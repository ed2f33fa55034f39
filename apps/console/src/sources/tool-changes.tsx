import { Anchor } from '@mantine/core';
import type { ToolChanges } from '@toolgate/contracts';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import { LIVE_MS, useRead } from '../api/queries';
import { useSession } from '../session/session';
import { Notice } from '../ui/notice';
import { Tag } from '../ui/tag';

function useToolChanges(): ToolChanges['data'] {
  return useRead<ToolChanges>(`${useSession().api}/tool-changes`, { refetchInterval: 10 * LIVE_MS }).data?.data ?? [];
}

/** How many of a source's definitions nobody has accepted. */
export function ChangesTag({ label }: { label: string }): ReactNode {
  const { count, pinned } = useToolChanges().find(({ source }) => source === label) ?? {};
  if (!count) return null;
  return <Tag tone={pinned ? 'wait' : 'info'}>{`${count} await${count === 1 ? 's' : ''} review`}</Tag>;
}

/** Names the pinned sources that hide a tool until it is reviewed. */
export function ReviewNotice(): ReactNode {
  const { home } = useSession();
  const waiting = useToolChanges().filter(({ pinned }) => pinned);
  if (waiting.length === 0) return null;
  return (
    <Notice tone="wait">
      New or changed tools await review, and are hidden from models until an operator accepts them:{' '}
      {waiting.map(({ source, count }, index) => (
        <Fragment key={source}>
          {index > 0 && ', '}
          {count} in{' '}
          <Anchor component={Link} to={`${home}/sources/${source}`} underline="always">
            {source}
          </Anchor>
        </Fragment>
      ))}
      .
    </Notice>
  );
}
