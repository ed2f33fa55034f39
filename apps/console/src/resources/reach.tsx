import type { Key } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { ChecksField, LimitField } from '../form/fields';
import { useSourceLabels } from '../sources/use-source-labels';
import type { Column } from '../ui/data-table';
import { Mono } from '../ui/revealed';
import { useModelNames } from './use-model-names';

const limit = (names: string[] | null): ReactNode =>
  names?.length ? <Mono text={names.join(', ')} /> : names ? 'None' : 'All';

export const REACH_COLUMNS: Column<Pick<Key, 'tools' | 'models' | 'attach'>>[] = [
  { title: 'Tools', cell: ({ tools }) => limit(tools) },
  { title: 'Models', cell: ({ models }) => limit(models) },
  { title: 'Attached', cell: ({ attach }) => attach.join(', ') || 'None' },
];

/** What a key may use, or an issuer's tokens when they act as one. */
export function ReachFields(): ReactNode {
  const labels = useSourceLabels();
  const models = useModelNames();
  return (
    <>
      <LimitField
        name="tools"
        all="May use every tool that policy allows"
        label="Tools"
        description="label/tool, with * as wildcard."
        data={labels.map((label) => `${label}/*`)}
      />
      <LimitField
        name="models"
        all="May use every model"
        label="Models"
        description="Their names, with * as wildcard."
        data={models}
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
