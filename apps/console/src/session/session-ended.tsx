import { Button, Modal, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { queryClient, useChange } from '../api/queries';
import { ApiError } from '../api/request';
import { Problem } from '../ui/notice';
import { readSignInStatus, useSignInStatus } from './cookie-session';
import { TokenForm } from './sign-in';
import { forgetCredentials, readToken, resumeSession, useSessionEnded } from './token';

/** Covers a page that holds a draft, and lets the member sign in again without leaving it. */
export function SessionEnded(): ReactNode {
  return (
    <Modal
      opened={useSessionEnded()}
      onClose={() => undefined}
      withCloseButton={false}
      title="You are no longer signed in"
      size="md"
      zIndex={360}
      overlayProps={{ backgroundOpacity: 0.6, blur: 6 }}
    >
      <Stack>
        <Text>
          Your session has ended, or your access was removed. Sign in again to go on with your unsaved changes.
        </Text>
        {readToken() === null && <SingleSignOn />}
        <TokenForm
          onAccepted={(token) => {
            resumeSession(token);
            void queryClient.invalidateQueries();
          }}
        />
        <Button variant="default" onClick={forgetCredentials}>
          Discard the changes
        </Button>
      </Stack>
    </Modal>
  );
}

/** In another tab, since leaving this one would lose the draft. */
function SingleSignOn(): ReactNode {
  const loginUrl = useSignInStatus().data?.login_url;
  const resume = useChange(async () => {
    if (!(await readSignInStatus()).signed_in) throw new ApiError('Finish signing in, in the other tab.', 401);
    resumeSession(null);
  });
  return (
    loginUrl && (
      <>
        <Button component="a" href={loginUrl} target="_blank">
          Continue with single sign-on, in a new tab
        </Button>
        <Button variant="default" loading={resume.isPending} onClick={() => resume.mutate()}>
          I have signed in
        </Button>
        <Problem error={resume.error} />
      </>
    )
  );
}
