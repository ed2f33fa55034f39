import { Text } from '@mantine/core';
import type { Issuer, Key, RuleSet } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useAll, useRead } from '../api/queries';
import { useSession } from '../session/session';
import { Revealed } from '../ui/revealed';

const MAX_NAMED = 10;

function inWords(names: string[]): string {
  const more = names.length > MAX_NAMED ? [`${names.length - MAX_NAMED} more`] : [];
  return new Intl.ListFormat('en').format([...names.slice(0, MAX_NAMED), ...more]);
}

/** What deleting a source does to the keys, issuers and rules that name it. */
export function SourceUses({ label }: { label: string }): ReactNode {
  const { api } = useSession();
  const keys = useAll<Key>(`${api}/keys`).data?.data ?? [];
  const issuers = useAll<Issuer>(`${api}/issuers`).data?.data ?? [];
  const rules = useRead<RuleSet>(`${api}/rules`).data?.rules ?? [];
  const users = [
    ...keys.map((key) => ({ ...key, kind: 'key' })),
    ...issuers.map((issuer) => ({ ...issuer, kind: 'issuer' })),
    ...rules.map((rule) => ({ ...rule, kind: 'rule', attach: [] as string[] })),
  ];
  const those = (test: (user: (typeof users)[number]) => unknown): string[] => [
    ...new Set(users.filter(test).map(({ kind, name }) => `the ${kind} ${name}`)),
  ];
  const attached = those(({ attach }) => attach.includes(label));
  const naming = those(({ tools }) => tools?.some((pattern) => pattern.startsWith(`${label}/`)));
  const sentences = [
    attached.length > 0 && `It is detached from ${inWords(attached)}.`,
    naming.length > 0 && `Its tools stay named in ${inWords(naming)}, for any later source with this label.`,
  ];
  const text = sentences.filter(Boolean).join(' ');
  return (
    text && (
      <Text>
        <Revealed text={text} />
      </Text>
    )
  );
}
