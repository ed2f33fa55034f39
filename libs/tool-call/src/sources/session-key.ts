import { issuerScope, type RunScope, type SourcePolicy } from '@toolgate/contracts';
import { SHARED_PROCESS } from '@toolgate/mcp-transport';
import type { CallContext, Caller } from '../context/caller';
import type { LoadedSource } from './loaded-source';

/** Runs with the same key share a session, or a stdio process, and all that it remembers. Null: the run has its own. */
export function sessionKey(
  source: Pick<SourcePolicy, 'label' | 'command' | 'session'> | null,
  { key, issuer }: Pick<RunScope, 'key' | 'issuer'>,
  { user, conversation }: Pick<CallContext, 'user' | 'conversation'>,
): string | null {
  if (!source) return null;
  const { label, command, session } = source;
  if (command === null) {
    if (session === 'shared') return JSON.stringify([label]);
    const named = session === 'conversation' && conversation !== null;
    return named ? JSON.stringify([label, key, issuer, user, conversation]) : null;
  }
  if (session === 'shared') return SHARED_PROCESS;
  // A process is slow to start, so it outlives the run wherever something tells whose it is. A key alone does not:
  // an app that names no user may serve many.
  if (user === null && conversation === null) return null;
  return JSON.stringify([key, issuer, user, session === 'conversation' || user === null ? conversation : null]);
}

export function sessionKeyOf({ source, policy }: LoadedSource, { context }: Caller): string | null {
  const app = { key: policy.key.name, issuer: policy.identity && issuerScope(policy.identity.issuer) };
  return sessionKey(source, app, context);
}
