import { Modal, type ModalProps } from '@mantine/core';
import { useId, type ReactNode } from 'react';
import { askBeforeLeaving, DialogContext } from './open-drafts';

/** A dialog that asks before closing would lose a draft inside it. */
export function FormDialog({ onClose, children, ...props }: ModalProps): ReactNode {
  const dialog = useId();
  return (
    <Modal
      closeOnClickOutside={false}
      transitionProps={{ exitDuration: 0 }}
      {...props}
      onClose={() => askBeforeLeaving(onClose, { dialog })}
    >
      <DialogContext value={dialog}>{props.opened && children}</DialogContext>
    </Modal>
  );
}
