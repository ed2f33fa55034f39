import { Stack } from '@mantine/core';
import { describeOrigin, isTrustedOrigin, type Origin } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Mono, Revealed } from './revealed';
import { Tag } from './tag';

/** Where each string and number of a call's arguments came from. */
export function Origins({ of }: { of: readonly Origin[] }): ReactNode {
  if (of.length === 0) return null;
  return (
    <Stack component="ul" aria-label="Where the values came from" fz="sm" gap={6} m={0} p={0}>
      {of.map((origin, index) => (
        <li key={index} style={{ listStyle: 'none', overflowWrap: 'anywhere' }}>
          <OriginTag of={origin} /> <Mono text={origin.path} /> <Revealed text={describeOrigin(origin)} />
        </li>
      ))}
    </Stack>
  );
}

function OriginTag({ of }: { of: Origin }): ReactNode {
  if (isTrustedOrigin(of)) return <Tag tone="good">trusted</Tag>;
  return of.from === 'untrusted' ? <Tag tone="bad">untrusted</Tag> : <Tag tone="wait">unconfirmed</Tag>;
}
