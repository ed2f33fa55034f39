import type { ReactNode } from 'react';
import { moment } from '../text/format';

export function Time({ of }: { of: string }): ReactNode {
  return (
    <time dateTime={of} title={of} style={{ whiteSpace: 'nowrap', fontVariantNumeric: 'tabular-nums' }}>
      {moment(of)}
    </time>
  );
}

export function Expiry({ of }: { of: string | null }): ReactNode {
  if (of === null) return 'Never';
  return Date.parse(of) > Date.now() ? <Time of={of} /> : 'Expired';
}
