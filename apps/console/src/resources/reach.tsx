import type { Key } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { ChecksField, LimitField } from '../form/fields';
import { useSourceLabels } from '../sources/use-source-labels';
import type { Column } from '../ui/data-table';
import { Mono } from '../ui/revealed';

export const REACH_COLUMNS: Column<Pick<Key, 'tools' | 'attach'>>[] = [
  { title: 'Tools', cell: ({ tools }) => (tools?.length ? <Mono text={tools.join(', ')} /> : tools ? 'None' : 'All') },
  { title: 'Attached', cell: ({ attach }) => attach.join(', ') || 'None' },
];

/** What a key may use, or an issuer's tokens when they act as one. */
export function ReachFields(): ReactNode {
  const labels = useSourceLabels();
  return (
    <>
      <LimitField
        name="tools"
        all="May use every tool that policy allows"
        label="Tools"
        description="label/tool, with * as wildcard."
        data={labels.map((label) => `${label}/*`)}
      />
      {labels.length > 0 && (
        <ChecksField
          name="attach"
          label="Attached sources"
          description="Offered on its every request, so the app needs no change."
          options={labels}
        />
      )}
    </>
  );
}
