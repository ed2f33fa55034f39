import { Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';

/** A collapsed section, whose content is rendered only while it is open. */
export function Disclosure({ label, children }: { label: string; children: () => ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {open && <Stack mt="sm">{children()}</Stack>}
    </details>
  );
}
