import { SIGN_IN_CALLBACK_PATH, type Issuer } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useGatewayUrl } from '../api/use-gateway-url';
import { SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { useSession } from '../session/session';
import { Copyable } from '../ui/copyable';
import { Mono } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { REACH_COLUMNS, ReachFields } from './reach';
import { ResourcePage } from './resource-page';

function RedirectUri(): ReactNode {
  const gatewayUrl = useGatewayUrl();
  return gatewayUrl && <Copyable label="Redirect URI to register there" text={gatewayUrl + SIGN_IN_CALLBACK_PATH} />;
}

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && (
      <TextField
        name="name"
        label="Name"
        description="A token that is sent with no key acts as a key of this name."
        placeholder="company"
        required
        data-autofocus
      />
    )}
    <TextField
      name="issuer"
      label="Issuer URL"
      description="Exactly as tokens have it in iss."
      placeholder="https://login.example.com"
      required
    />
    <TextField name="audience" label="Audience" description="What tokens for Toolgate have in aud." required />
    <ReachFields />
    <More label="Claims and keys">
      <TextField name="user_claim" label="User claim" placeholder="sub" />
      <TextField name="groups_claim" label="Groups claim" placeholder="groups" />
      <TextField name="jwks_url" label="Key set URL" description="Leave it empty for OpenID discovery." />
    </More>
    <More label="Let Toolgate sign users in">
      <TextField name="client_id" label="Client ID" description="Toolgate's own client at the issuer." />
      <SecretField name="client_secret" label="Client secret" description="Stored encrypted, and never shown again." />
      <RedirectUri />
    </More>
  </>
);

export function IssuersPage(): ReactNode {
  const { api, may } = useSession();
  return (
    <ResourcePage<Issuer>
      title="Issuers"
      noun="issuer"
      intro="Identity providers whose tokens prove who your apps' users are."
      advice="Add one, and callers can present a user's token, alone or beside a key."
      path={`${api}/issuers`}
      mayChange={may('configure')}
      besideName={({ client_id }) => client_id !== null && <Tag>signs users in</Tag>}
      columns={[
        { title: 'Issuer URL', cell: ({ issuer }) => <Mono text={issuer} /> },
        { title: 'Audience', cell: ({ audience }) => <Mono text={audience} /> },
        ...REACH_COLUMNS,
      ]}
      blank={() => ({})}
      fields={fields}
      removal={{ verb: 'Delete', consequence: 'Its tokens are refused at once, even in the middle of a run.' }}
    />
  );
}
