import { useWindowEvent } from '@mantine/hooks';
import type { Approval } from '@toolgate/contracts';
import { useLayoutEffect, useRef, type ReactNode, type RefObject } from 'react';
import { Loaded } from '../ui/loaded';
import { ApprovalCard } from './approval-card';
import { GoneApproval } from './gone-approval';
import { isGone, useLiveApproval } from './use-live-approval';

/** One approval, kept up to date. `listed` is the approval as a list has it already. */
export function LiveApproval({ id, listed }: { id: string; listed?: Approval }): ReactNode {
  const { query, voting } = useLiveApproval(id, listed);
  return (
    <div ref={useNeverShorter()} style={{ display: 'grid', gridTemplateColumns: 'minmax(0, 1fr)', gap: 8 }}>
      {isGone(query.error) ? (
        <GoneApproval id={id} />
      ) : (
        <Loaded query={query}>{(approval) => <ApprovalCard approval={approval} voting={voting} />}</Loaded>
      )}
    </div>
  );
}

/** While the window keeps its width, the element never gets shorter, which would pull the next card's buttons up. */
function useNeverShorter(): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  const width = useRef(innerWidth);
  const keepHeight = (): void => {
    if (!ref.current) return;
    if (width.current !== innerWidth) ref.current.style.minHeight = '';
    width.current = innerWidth;
    ref.current.style.minHeight = `${ref.current.getBoundingClientRect().height}px`;
  };
  useLayoutEffect(keepHeight);
  useWindowEvent('resize', keepHeight);
  return ref;
}
