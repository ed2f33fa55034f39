import { NativeSelect, TextInput } from '@mantine/core';
import type { Provider } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll } from '../api/queries';
import { useField } from '../form/draft';
import { Rows } from '../form/rows';
import { useSession } from '../session/session';

type Fallback = Provider['fallbacks'][number];

export function FallbacksField(): ReactNode {
  const { value, set, error } = useField<Fallback[]>('fallbacks');
  const { value: own } = useField<string>('name');
  const fallbacks = value ?? [];
  const known = useAll<Provider>(`${useSession().api}/providers`).data?.data.map(({ name }) => name) ?? [];
  const choices = [...new Set([...known, ...fallbacks.map(({ provider }) => provider)])];
  const blank: Fallback = { provider: known.find((name) => name !== own) ?? own ?? '' };
  return (
    <Rows
      label="Fallbacks"
      description="Tried in order when this provider is rate-limited, failing or unreachable."
      noun="fallback"
      rows={fallbacks}
      blank={blank}
      error={error}
      onChange={set}
    >
      {(fallback, index) => (
        <>
          <NativeSelect
            flex={1}
            aria-label={`Provider of fallback ${index + 1}`}
            data={choices}
            value={fallback.provider}
            onChange={(event) => set(fallbacks.with(index, { ...fallback, provider: event.target.value }))}
          />
          <TextInput
            flex={1}
            aria-label={`Model of fallback ${index + 1}`}
            placeholder="The same model"
            value={fallback.model ?? ''}
            onChange={(event) => set(fallbacks.with(index, { ...fallback, model: event.target.value || undefined }))}
          />
        </>
      )}
    </Rows>
  );
}
