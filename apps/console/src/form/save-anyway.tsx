import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { MisspellingError } from '../api/request';

/** A button that forces a save. It shows only if the last save was refused for a name that looks misspelt. */
export function SaveAnyway({ error, onClick }: { error: Error | null; onClick: () => void }): ReactNode {
  return (
    error instanceof MisspellingError && (
      <Button variant="default" onClick={onClick}>
        Save anyway
      </Button>
    )
  );
}
