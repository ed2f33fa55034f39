import { authorizationServerUrl, OAUTH_PATHS, type BrowserPage, type BrowserRequest } from '@toolgate/contracts';
import type { IssuerClient } from '../user-sign-in/issuer-clients';
import type { Client } from './clients/client';
import { describeRedirect } from './clients/redirect-uris';
import type { Authorization } from './grants/sign-in-store';

/** The parameters that the form carries on. They are checked again when it is posted. */
const CARRIED = 'client_id redirect_uri response_type code_challenge code_challenge_method state resource'.split(' ');

export function consentPage(
  { visit, tenant, fields }: BrowserRequest,
  client: Client,
  { redirectUri, resource }: Authorization,
  issuers: readonly IssuerClient[],
): BrowserPage {
  const action = authorizationServerUrl(visit.gateway_url, tenant) + OAUTH_PATHS.authorize;
  const carried = Object.fromEntries(Object.entries(fields).filter(([name]) => CARRIED.includes(name)));
  const label = resource?.split('/')[4];
  const allow = issuers.map(({ policy: { name } }) => ({
    label: issuers.length === 1 ? 'Allow' : `Allow, and sign in at ${name}`,
    action,
    fields: { ...carried, decision: 'allow', issuer: name },
  }));
  return {
    kind: 'page',
    status: 200,
    title: 'Let this app use tools as you?',
    facts: [
      ['The app calls itself', client.name],
      ['Published by', client.url ? new URL(client.url).host : 'Unknown: nobody has checked its name'],
      ['Access goes to', describeRedirect(redirectUri)],
      ['It may use', label ? `The tools of ${label}, in ${tenant}` : `The tools of ${tenant}`],
    ],
    paragraphs: [
      'Allow it only if you have just asked this app to connect, and you trust where the access goes.',
      'You sign in next. What the app then does is logged under your name.',
    ],
    buttons: [...allow, { label: 'Deny', action, fields: { ...carried, decision: 'deny' } }],
  };
}
