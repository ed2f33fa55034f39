import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { MisspellingError } from '../api/request';
import type { SavableDraft } from './use-draft';

/** A button that forces a save. It shows only if the last save was refused for a name that looks misspelt. */
export function SaveAnyway({ draft }: { draft: SavableDraft<object> }): ReactNode {
  return (
    draft.error instanceof MisspellingError && (
      <Button variant="default" onClick={() => draft.save(true)}>
        Save anyway
      </Button>
    )
  );
}
