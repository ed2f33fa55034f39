import { Center, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { ApiError, request } from '../api/request';
import { TextField } from '../form/fields';
import { Form } from '../form/form';
import { Brand } from '../shell/brand';
import { storeToken } from './token';

async function signIn(typed: { token: string }): Promise<void> {
  const token = typed.token.trim();
  if (!/^[\x20-\x7e]+$/.test(token)) throw new ApiError('A token has only plain ASCII characters.', 400, 'token');
  await request('GET', '/me', { token }).catch((error: ApiError) => {
    throw error.status === 401 ? new ApiError(error.message, 401, 'token') : error;
  });
  storeToken(token);
}

export function SignIn(): ReactNode {
  return (
    <Center component="main" mih="90vh" p="md">
      <title>Sign in · Toolgate</title>
      <Stack w={400} maw="100%" gap="lg">
        <Brand />
        <Paper p="xl" shadow="xs">
          <Title order={1} mb="md">
            Sign in
          </Title>
          <Form initial={{ token: '' }} submit="Sign in" save={signIn}>
            <TextField name="token" label="Member token" type="password" required autoFocus />
          </Form>
        </Paper>
        <Text c="dimmed">
          The first start prints the admin token, and keeps it in <span className="mono">.toolgate/secrets.json</span>.
          In a cluster it is <span className="mono">TOOLGATE_ADMIN_TOKEN</span>. Everyone else gets a token from an
          admin.
        </Text>
      </Stack>
    </Center>
  );
}
