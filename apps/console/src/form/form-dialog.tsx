import { Modal, type ModalProps } from '@mantine/core';
import { useId, type ReactNode } from 'react';
import { useSessionEnded } from '../session/token';
import { askBeforeLeaving, DialogContext } from './open-drafts';

/** A dialog that asks before closing would lose a draft inside it. */
export function FormDialog({ onClose, closeOnEscape = true, children, ...props }: ModalProps): ReactNode {
  const dialog = useId();
  // Every open dialog sees Escape, also one that the sign-in dialog covers.
  const covered = useSessionEnded();
  return (
    <Modal
      closeOnClickOutside={false}
      transitionProps={{ exitDuration: 0 }}
      {...props}
      closeOnEscape={closeOnEscape && !covered}
      onClose={() => askBeforeLeaving(onClose, { dialog })}
    >
      <DialogContext value={dialog}>{props.opened && children}</DialogContext>
    </Modal>
  );
}
