import { hash } from 'node:crypto';
import { canonicalJson, tryParseJson } from '@toolgate/exact-json';
import type { CallContext } from '../../context/caller';
import type { CallRequest } from '../call';
import type { Route } from '../check-call';

/** What a request must repeat to go on with a call. The conversation is part of it, since that carries the taint. */
export function requestDigest({ name, arguments: written }: CallRequest, context: CallContext): string {
  const asked = [name, tryParseJson(written) ?? written];
  return hash('sha256', canonicalJson([asked, context.callSource, context.conversation]));
}

/** A source's state and the user's answers go only to the server that asked. */
export function serverDigest({ source: { loaded }, tool }: Route): string {
  const { label, source, request } = loaded;
  return hash('sha256', canonicalJson([label, source ? [source.url, source.command] : request.url, tool]));
}
