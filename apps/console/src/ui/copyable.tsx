import { Button, Group, Stack, Text } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';

export function CopyButton({ text }: { text: string }): ReactNode {
  const { copy, copied, error } = useClipboard();
  return (
    <Group gap="xs" wrap="nowrap">
      {error && <Text role="alert">The browser refused to copy. Select the text and copy it by hand.</Text>}
      <Button
        variant="default"
        size="compact-xs"
        mih={24}
        flex="none"
        leftSection={copied ? <Check size={12} /> : <Copy size={12} />}
        onClick={() => copy(text)}
      >
        {copied ? 'Copied' : 'Copy'}
      </Button>
    </Group>
  );
}

export function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <Stack gap={4} role="group" aria-label={label}>
      <Group justify="space-between" wrap="nowrap">
        <Text fw={500}>{label}</Text>
        <CopyButton text={text} />
      </Group>
      <pre className="block">{text}</pre>
    </Stack>
  );
}
