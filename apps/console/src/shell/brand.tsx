import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import logo from './logo.svg';

export function Brand(): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <img src={logo} alt="" width={28} height={28} />
      <Text size="lg" fw={650} lts={-0.3}>
        Toolgate
      </Text>
    </Group>
  );
}
