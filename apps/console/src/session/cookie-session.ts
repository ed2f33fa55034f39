import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { SignInStatus } from '@toolgate/contracts';
import { ApiError, fetchAnswer } from '../api/request';
import { forgetCredentials, readToken } from './token';

async function askAuth(method: string, route: string): Promise<Response> {
  const response = await fetchAnswer(`/auth/v1/${route}`, { method });
  if (response.ok) return response;
  throw new ApiError(`The server answered ${response.status}. Try again.`, response.status);
}

export const readSignInStatus = async (): Promise<SignInStatus> =>
  (await askAuth('GET', 'status')).json() as Promise<SignInStatus>;

/** No script can see the cookie, so the server is asked about it. */
export function useSignInStatus(enabled = true): UseQueryResult<SignInStatus> {
  return useQuery({ queryKey: ['sign-in status'], queryFn: readSignInStatus, staleTime: Infinity, enabled });
}

/** A member with a cookie stays signed in unless the server has ended the session. A token is dropped in any case. */
export async function signOut(): Promise<void> {
  const hadToken = readToken() !== null;
  await askAuth('POST', 'logout').catch((error: unknown) => {
    if (!hadToken) throw error;
  });
  forgetCredentials();
}
