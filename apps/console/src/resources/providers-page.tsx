import { ENVIRONMENT_PROVIDER, isDemoUrl, type Provider, type ProviderKind } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll } from '../api/queries';
import { useField } from '../form/draft';
import { ChoiceField, ListField, NumberField, SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { useSession } from '../session/session';
import { Mono } from '../ui/revealed';
import { Tag } from '../ui/tag';
import { FallbacksField } from './fallbacks-field';
import { ResourcePage } from './resource-page';

const KINDS: Record<ProviderKind, string> = {
  openai: 'OpenAI-compatible',
  'openai-responses': 'OpenAI Responses',
  anthropic: 'Anthropic',
  google: 'Google',
};

function ModelsField(): ReactNode {
  return (
    <ListField
      name="models"
      label="Models"
      description="The model names that go to this provider. * is a wildcard."
      placeholder={useField('models').base ? 'Empty: it is only a fallback' : 'Empty: every model'}
    />
  );
}

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && <TextField name="name" label="Name" placeholder="openai" required data-autofocus />}
    <ChoiceField name="kind" label="Kind" data={Object.entries(KINDS).map(([value, label]) => ({ value, label }))} />
    <TextField name="base_url" label="Base URL" description="Leave it empty for the vendor's own." />
    <SecretField name="api_key" label="API key" description="Stored encrypted, and never shown again." />
    <ModelsField />
    <FallbacksField />
    <More label="More settings">
      <TextField
        name="options.api_key_header"
        label="Key header"
        description="Send the key in this header, such as Azure's api-key."
      />
      <NumberField
        name="options.timeout_seconds"
        label="Longest silence, in seconds"
        description="After it a fallback is tried. Leave it empty for the gateway's setting."
      />
      <NumberField name="options.max_tools" label="Most tools in a request" />
      <NumberField name="options.max_description_length" label="Longest tool description" />
    </More>
  </>
);

export function ProvidersPage(): ReactNode {
  const { api, may } = useSession();
  const providers = useAll<Provider>(`${api}/providers`).data?.data ?? [];
  const fallbackName = ({ provider }: Provider['fallbacks'][number]): string =>
    providers.some(({ name }) => name === provider) ? provider : `${provider} (missing)`;
  // A new provider takes every model unasked only where that takes none from another that was set up for them.
  const allAreServed = providers.some(({ name, models }) => name !== ENVIRONMENT_PROVIDER && models.includes('*'));
  return (
    <ResourcePage<Provider>
      title="Providers"
      noun="provider"
      intro="The vendors and servers that have your models. A request goes to one by its model's name."
      advice="Add one with its API key. Until then the gateway has no model to call."
      path={`${api}/providers`}
      mayChange={may('configure')}
      besideName={({ base_url }) => isDemoUrl(base_url) && <Tag>example</Tag>}
      columns={[
        { title: 'Kind', cell: ({ kind }) => KINDS[kind] },
        { title: 'Base URL', cell: ({ base_url }) => <Mono text={base_url} /> },
        { title: 'Models', cell: ({ models }) => <Mono text={models.join(', ')} /> },
        { title: 'Fallbacks', cell: ({ fallbacks }) => fallbacks.map(fallbackName).join(', ') || 'None' },
      ]}
      blank={() => ({ kind: 'openai', models: allAreServed ? [] : undefined })}
      fields={fields}
      removal={{ verb: 'Delete', consequence: 'Its API key is destroyed, and requests for its models fail.' }}
    />
  );
}
