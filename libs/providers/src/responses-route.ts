import { memoize, type ProviderPolicy } from '@toolgate/contracts';
import type { ModelRequest } from '@toolgate/conversation';
import { matters } from './hints/drop-hint';

/** Azure's older paths, which name the model or an API version. */
const DATED_PATH = /\/(?:openai\/deployments\/([^/]+)|models)\/*$/;

/** The Responses API beside a provider of kind `openai`, and the model if the provider's URL names one. */
export const responsesRoute = memoize((chat: ProviderPolicy): { provider: ProviderPolicy; model?: string } => {
  const url = new URL(chat.base_url);
  const [dated, deployment] = DATED_PATH.exec(url.pathname) ?? [];
  if (dated) {
    url.pathname = url.pathname.replace(DATED_PATH, '/openai/v1');
    url.searchParams.delete('api-version');
  }
  return { provider: { ...chat, kind: 'openai-responses', base_url: url.href }, model: deployment };
});

/** Whether a Chat Completions app asks for something that the Responses API lacks. */
export function needsChat({ dialect, dialectOnly, dialectHints = [], settings, fields }: ModelRequest): boolean {
  if (dialect !== 'openai') return false;
  const lacking = (['seed', 'presencePenalty', 'frequencyPenalty'] as const).some((name) => matters(settings, name));
  return (
    lacking || dialectOnly.length + dialectHints.length + (settings.stop?.length ?? 0) > 0 || fields.store === true
  );
}
