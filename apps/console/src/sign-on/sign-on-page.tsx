import { useQuery } from '@tanstack/react-query';
import type { SignIn } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { readVersioned, send, type Versioned } from '../api/request';
import { Changes } from '../audit/changes';
import { ListField, NumberField, SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { StoredForm } from '../resources/editor';
import { GrantsField } from '../resources/grants-field';
import { AddressNotice } from '../session/address-notice';
import { readSignInStatus } from '../session/cookie-session';
import { Confirm } from '../ui/confirm';
import { Copyable } from '../ui/copyable';
import { Disclosure } from '../ui/disclosure';
import { Loaded } from '../ui/loaded';
import { Page, Panel } from '../ui/page';
import { SessionsPanel } from './sessions-panel';

const PATH = '/sign-in';

/** With no `etag` while single sign-on is not set up. */
async function readSettings(): Promise<Versioned<Partial<SignIn>>> {
  const { login_url, redirect_uri } = await readSignInStatus();
  return login_url ? readVersioned(PATH) : { value: { redirect_uri, grants: [], egress: ['public'] }, etag: null };
}

export function SignOnPage(): ReactNode {
  const settings = useQuery({ queryKey: ['edit', PATH], queryFn: readSettings, gcTime: 0, staleTime: Infinity });
  const turnOff = (
    <Confirm
      verb="Turn off"
      name="single sign-on"
      consequence="Its settings are deleted, and everyone who signed in with it is signed out. Tokens keep working."
      act={() => send('DELETE', PATH, { etag: settings.data?.etag })}
    />
  );
  return (
    <Page title="Sign-in" intro="Single sign-on to this console, with roles by your identity provider's groups.">
      <AddressNotice />
      <Loaded query={settings}>
        {(stored) => (
          <>
            <Panel
              title="Identity provider"
              intro={
                stored.etag
                  ? 'Single sign-on is on.'
                  : 'Single sign-on is off. Any OpenID Connect provider can turn it on.'
              }
              actions={stored.etag && turnOff}
            >
              <Copyable label="Redirect URI to register there" text={stored.value.redirect_uri ?? ''} />
              <StoredForm path={PATH} stored={stored}>
                <SettingsFields />
              </StoredForm>
            </Panel>
            {stored.etag && <SessionsPanel />}
          </>
        )}
      </Loaded>
      <Disclosure label="Sign-ins and changes">{() => <Changes api="/tenants/*" />}</Disclosure>
    </Page>
  );
}

function SettingsFields(): ReactNode {
  return (
    <>
      <TextField
        name="issuer"
        label="Issuer URL"
        placeholder="https://example.okta.com"
        description="A new issuer, client ID, groups claim or scope signs everyone out."
        required
      />
      <TextField name="client_id" label="Client ID" required />
      <SecretField name="client_secret" label="Client secret" description="A public client has none." />
      <TextField name="groups_claim" label="Groups claim" placeholder="groups" />
      <GrantsField byGroup />
      <More label="More settings">
        <NumberField name="session_seconds" label="Session length in seconds" placeholder="28800" />
        <TextField name="scope" label="Scope" placeholder="openid profile email groups" />
        <ListField
          name="egress"
          label="Egress"
          description="Where its endpoints may be, besides the issuer's own host."
        />
      </More>
    </>
  );
}
