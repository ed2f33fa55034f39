import { Autocomplete, NativeSelect, SegmentedControl, SimpleGrid, Stack } from '@mantine/core';
import type { CreatedKey } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { Copyable } from '../ui/copyable';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Revealed } from '../ui/revealed';
import { keySnippets } from './key-snippets';
import { useExampleChoices, type ExampleChoices } from './use-example';

const USER_TOKEN = { 'x-toolgate-user-token': 'USER_TOKEN' };

export function NewKey({ created }: { created: CreatedKey }): ReactNode {
  return (
    <Stack>
      <Notice tone="wait">Copy the key now. Toolgate keeps only its hash, and cannot show it again.</Notice>
      <Copyable label="Key" text={created.key} />
      <Loaded query={useExampleChoices(created)} waiting="Asking your providers and sources, for a first request…">
        {(choices) => <FirstRequest created={created} choices={choices} />}
      </Loaded>
    </Stack>
  );
}

function FirstRequest({ created, choices }: { created: CreatedKey; choices: ExampleChoices }): ReactNode {
  const [language, setLanguage] = useState('curl');
  const [model, setModel] = useState(choices.models[0] ?? '');
  const [label, setLabel] = useState(choices.label ?? '');
  const snippets = keySnippets({
    gatewayUrl: choices.gatewayUrl,
    key: created.key,
    model: model.trim() || 'MODEL_NAME',
    sources: label ? [label] : [],
    headers: created.require_user_token ? USER_TOKEN : {},
  });
  const userToken = created.require_user_token ? ["Put a user's token from one of the issuers for USER_TOKEN."] : [];
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <Autocomplete label="Model" data={choices.models} limit={50} value={model} onChange={setModel} />
        {choices.labels.length > 0 && (
          <NativeSelect
            label="Source"
            data={[{ value: '', label: 'None' }, ...choices.labels]}
            value={label}
            onChange={(event) => setLabel(event.target.value)}
          />
        )}
      </SimpleGrid>
      <SegmentedControl aria-label="Language" data={Object.keys(snippets)} value={language} onChange={setLanguage} />
      <Copyable label="A first request" text={snippets[language] ?? ''} />
      {[...choices.warnings, ...userToken].map((warning) => (
        <Notice key={warning} tone="info">
          <Revealed text={warning} />
        </Notice>
      ))}
    </>
  );
}
