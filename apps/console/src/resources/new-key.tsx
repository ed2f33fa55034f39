import { SegmentedControl, Stack } from '@mantine/core';
import type { ConsoleSettings, CreatedKey } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { useRead } from '../api/queries';
import { useSourceLabels } from '../sources/use-source-labels';
import { Copyable } from '../ui/copyable';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { keySnippets } from './key-snippets';
import { useModelNames } from './use-model-names';

export function NewKey({ created: { key, attach, tools } }: { created: CreatedKey }): ReactNode {
  const [language, setLanguage] = useState('curl');
  const [model = 'gpt-4o-mini'] = useModelNames();
  const reached = useSourceLabels().filter((label) => tools?.some((tool) => tool.startsWith(`${label}/`)) ?? true);
  const sources = attach.length > 0 ? [] : reached.slice(0, 1);
  return (
    <Stack>
      <Notice tone="wait">Copy the key now. Toolgate keeps only its hash, and cannot show it again.</Notice>
      <Copyable label="Key" text={key} />
      <Loaded query={useRead<ConsoleSettings>('/console')}>
        {({ gateway_url: gatewayUrl }) => {
          const snippets = keySnippets({ gatewayUrl, key, model, sources });
          return (
            <>
              <SegmentedControl
                aria-label="Language"
                data={Object.keys(snippets)}
                value={language}
                onChange={setLanguage}
              />
              <Copyable label="A first request" text={snippets[language] ?? ''} />
            </>
          );
        }}
      </Loaded>
    </Stack>
  );
}
