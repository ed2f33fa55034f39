import { Switch } from '@mantine/core';
import type { SourceOAuth } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useField, useLastGiven } from '../form/draft';
import { ChoiceField, OptionField, SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { PairsField } from '../form/rows';

export function OAuthFields(): ReactNode {
  const { value: oauth, base } = useField<SourceOAuth>('oauth');
  // The API does not say whether a client has a secret or a key.
  const mayBeStored = Boolean(base?.client_id);
  const byConsent = oauth?.grant_type === 'authorization_code';
  const byExchange = oauth?.grant_type === 'token_exchange' || oauth?.grant_type === 'id_jag';
  const noMetadata = 'Only for a server that publishes no metadata.';
  return (
    <>
      <OptionField name="oauth" label="Use OAuth" blank={{ grant_type: 'authorization_code' }} />
      {oauth && (
        <>
          <ChoiceField
            name="oauth.grant_type"
            label="Grant"
            data={[
              { value: 'authorization_code', label: 'A person consents in the browser' },
              { value: 'client_credentials', label: 'Client credentials' },
              { value: 'token_exchange', label: "Exchange each user's token" },
              { value: 'id_jag', label: 'Enterprise-managed authorization (ID-JAG)' },
            ]}
          />
          {(byConsent || (oauth.per_user && !byExchange)) && <PerUserField />}
          {oauth.grant_type === 'token_exchange' && (
            <ServerFields issuerHint="Where users' tokens are exchanged" endpointHint="In place of the issuer." />
          )}
          {(byExchange || oauth.audience) && (
            <TextField name="oauth.audience" label="Audience" placeholder="Optional" />
          )}
          <TextField
            name="oauth.client_id"
            label="Client ID"
            placeholder={byConsent ? 'Toolgate registers itself' : ''}
          />
          <SecretField name="oauth.client_secret" label="Client secret" mayBeStored={mayBeStored} />
          <More label="More OAuth settings">
            <TextField name="oauth.scope" label="Scope" placeholder="What the server asks for" />
            {oauth.grant_type !== 'token_exchange' && (
              <ServerFields issuerHint="The first that the server names" endpointHint={noMetadata} />
            )}
            {(byConsent || oauth.authorization_endpoint) && (
              <TextField name="oauth.authorization_endpoint" label="Authorization endpoint" description={noMetadata} />
            )}
            <ResourceField />
            {(byConsent || oauth.authorization_params) && (
              <PairsField
                name="oauth.authorization_params"
                label="Extra authorization parameters"
                noun="authorization parameter"
                description="Such as audience or prompt. They go in the URL that the browser opens."
              />
            )}
            <PairsField
              name="oauth.token_params"
              label="Extra token parameters"
              noun="token parameter"
              description="Sent with each token request. Values are stored encrypted, and never shown."
              secret
            />
            <SecretField
              name="oauth.private_key"
              label="Private key"
              description="PEM, in place of a secret."
              mayBeStored={mayBeStored}
              multiline
            />
            <TextField name="oauth.key_id" label="Key ID" />
          </More>
        </>
      )}
    </>
  );
}

function PerUserField(): ReactNode {
  const { value, set, error } = useField<boolean>('oauth.per_user');
  return (
    <Switch
      label="Each user connects their own account"
      description="Otherwise every caller acts as the one account that an operator connects."
      checked={value ?? false}
      error={error}
      onChange={(event) => set(event.target.checked || undefined)}
    />
  );
}

function ServerFields({ issuerHint, endpointHint }: { issuerHint: string; endpointHint: string }): ReactNode {
  return (
    <>
      <TextField
        name="oauth.issuer"
        label="Issuer"
        description="To change it, give the secret again."
        placeholder={issuerHint}
      />
      <TextField name="oauth.token_endpoint" label="Token endpoint" description={endpointHint} />
    </>
  );
}

function ResourceField(): ReactNode {
  const { value, set } = useField<string | false>('oauth.resource');
  const typed = useLastGiven(value === false ? null : (value ?? ''));
  return (
    <>
      <Switch
        label="Send no resource"
        description="For a server that refuses one. Set the scope too, since it alone then says what a token is for."
        checked={value === false}
        onChange={(event) => set(event.target.checked ? false : typed || undefined)}
      />
      {value !== false && <TextField name="oauth.resource" label="Resource" placeholder="The source's own URL" />}
    </>
  );
}
