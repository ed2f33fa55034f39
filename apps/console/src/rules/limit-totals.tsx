import { describeTotal, type LimitTotal } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Revealed } from '../ui/revealed';

/** Where each limit stood, on a line of its own. One that the call exceeds is in bold. */
export function LimitTotals({ of }: { of: readonly LimitTotal[] }): ReactNode {
  return of.map((total) => (
    <div key={total.rule} style={{ fontWeight: total.exceeded ? 600 : undefined }}>
      <Revealed text={describeTotal(total)} />
    </div>
  ));
}
