import { Button, Group, Modal, Stack, Text, TextInput, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useChange } from '../api/queries';
import { Problem } from './notice';

interface Props {
  /** Such as `Delete`. */
  verb: string;
  name: string;
  consequence: string;
  /** Whether the name must be typed. */
  mustTypeName?: boolean;
  disabled?: boolean;
  size?: ButtonProps['size'];
  act: () => Promise<unknown>;
  /** More about what is affected. */
  children?: ReactNode;
}

/** A button for something that cannot be undone. */
export function Confirm({ verb, name, consequence, mustTypeName, disabled, size, act, children }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const [opened, { open, close }] = useDisclosure(false, { onOpen: () => setTyped('') });
  const change = useChange(() => act().then(close));
  return (
    <>
      <Button
        variant="default"
        c={disabled ? undefined : 'var(--bad)'}
        disabled={disabled}
        size={size}
        aria-label={`${verb} ${name}`}
        onClick={open}
      >
        {verb}
      </Button>
      <Modal opened={opened} onClose={close} title={`${verb} ${name}?`} size="md">
        <Stack>
          <Text>{consequence}</Text>
          {children}
          {mustTypeName && (
            <TextInput
              label={`Type ${name} to confirm`}
              data-autofocus
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
            />
          )}
          <Problem error={change.error} />
          <Group justify="flex-end">
            <Button variant="default" onClick={close}>
              Cancel
            </Button>
            <Button
              color="red"
              disabled={mustTypeName && typed !== name}
              loading={change.isPending}
              onClick={() => change.mutate()}
            >
              {verb}
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
