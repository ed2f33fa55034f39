import { Button, Center, Divider, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { createPath, useLocation } from 'react-router';
import { ApiError, request } from '../api/request';
import { TextField } from '../form/fields';
import { Form } from '../form/form';
import { Brand } from '../shell/brand';
import { Notice } from '../ui/notice';
import { useSignInStatus } from './cookie-session';
import { storeToken, wasRefused } from './token';

/** The longest `return_to` that the server takes. */
const MAX_RETURN_CHARS = 1000;

async function checkToken(typed: { token: string }): Promise<string> {
  const token = typed.token.trim();
  if (!/^[\x20-\x7e]+$/.test(token)) throw new ApiError('A token has only plain ASCII characters.', 400, 'token');
  await request('GET', '/me', { token }).catch((error: ApiError) => {
    throw error.status === 401 ? new ApiError(error.message, 401, 'token') : error;
  });
  return token;
}

export function TokenForm({
  autoFocus,
  onAccepted,
}: {
  autoFocus?: boolean;
  onAccepted: (token: string) => void;
}): ReactNode {
  return (
    <Form initial={{ token: '' }} submit="Sign in" save={(typed) => checkToken(typed).then(onAccepted)} unguarded>
      <TextField name="token" label="Member token" type="password" required autoFocus={autoFocus} />
    </Form>
  );
}

export function SignIn(): ReactNode {
  const loginUrl = useSignInStatus().data?.login_url;
  const here = `/console${createPath(useLocation())}`;
  const query = new URLSearchParams(here.length <= MAX_RETURN_CHARS ? { return_to: here } : {});
  return (
    <Center component="main" mih="90vh" p="md">
      <title>Sign in · Toolgate</title>
      <Stack w={400} maw="100%" gap="lg">
        <Brand />
        {wasRefused() && (
          <Notice tone="wait">
            You have been signed out. Your session has ended, or an admin removed your access.
          </Notice>
        )}
        <Paper p="xl" shadow="xs">
          <Title order={1} mb="md">
            Sign in
          </Title>
          {loginUrl && (
            <>
              <Button component="a" href={`${loginUrl}?${query}`} fullWidth>
                Continue with single sign-on
              </Button>
              <Divider label="or with a token" my="lg" />
            </>
          )}
          <TokenForm autoFocus={!loginUrl} onAccepted={storeToken} />
        </Paper>
        {!loginUrl && (
          <Text c="dimmed">
            The first start prints the admin token, and keeps it in <span className="mono">.toolgate/secrets.json</span>
            . In a cluster it is <span className="mono">TOOLGATE_ADMIN_TOKEN</span>. Everyone else gets a token from an
            admin.
          </Text>
        )}
      </Stack>
    </Center>
  );
}
