import type { BrowserAnswer, ConnectedUser, UserConnection } from '@toolgate/contracts';

function backTo(returnUrl: string, fields: Record<string, string>): BrowserAnswer {
  const url = new URL(returnUrl);
  for (const [name, value] of Object.entries(fields)) url.searchParams.set(name, value);
  return { kind: 'redirect', location: url.href };
}

export function connectedAnswer({ id, source, user }: UserConnection, returnUrl: string | null): BrowserAnswer {
  if (returnUrl) return backTo(returnUrl, { connection: id });
  return {
    kind: 'page',
    status: 200,
    title: `${source} is connected`,
    paragraphs: ['You can close this page, and ask again in the app.'],
    facts: [['Connected for', user]],
  };
}

export function confirmationAnswer(
  { label, owner, confirmation }: { label: string; owner: ConnectedUser; confirmation: string },
  returnUrl: string | null,
): BrowserAnswer {
  if (returnUrl) return backTo(returnUrl, { confirmation });
  return {
    kind: 'page',
    status: 200,
    title: `One more step to connect ${label}`,
    paragraphs: [
      'Enter this confirmation, within ten minutes, in the app that gave you the link.',
      `Give it to nobody else: it lets the user named here act as you in ${label}. If that is not you, close this page.`,
    ],
    facts: [
      ['User', owner.user],
      ['Confirmation', confirmation],
      ['The app sends it to', 'POST /v1/connections/confirm'],
    ],
  };
}
