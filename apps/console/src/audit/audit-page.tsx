import { Button, Menu } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { download } from '../api/download';
import { useSession } from '../session/session';
import { Problem } from '../ui/notice';
import { Page } from '../ui/page';
import { UrlTabs } from '../ui/url-tabs';
import { filtersIn } from './call-filters';
import { Calls } from './calls';
import { Changes } from './changes';
import { EraseUser } from './erase-user';

const EXPORTS = [
  { label: 'Whole log, as JSON lines', path: 'export?format=jsonl', file: 'audit.jsonl' },
  { label: 'Whole log, as CSV', path: 'export?format=csv', file: 'audit.csv' },
  { label: 'Signed checkpoint', path: 'checkpoint', file: 'checkpoint.json' },
  { label: 'Public key', path: 'public-key', file: 'public-key.json' },
];

export function AuditPage(): ReactNode {
  const { api, tenant, may } = useSession();
  const filters = new URLSearchParams(filtersIn(useSearchParams()[0])).toString();
  const matching = [
    { label: 'Matching calls, as JSON lines', path: `export?format=jsonl&${filters}`, file: 'calls.jsonl' },
    { label: 'Matching calls, as CSV', path: `export?format=csv&${filters}`, file: 'calls.csv' },
  ];
  const save = useMutation({
    mutationFn: ({ path, file }: (typeof EXPORTS)[number]) => download(`${api}/audit/${path}`, `${tenant}-${file}`),
  });
  const menu = (
    <Menu position="bottom-end" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <Button variant="default" leftSection={<Download size={16} />} loading={save.isPending}>
          Export
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {[...(filters ? matching : []), ...EXPORTS].map((choice) => (
          <Menu.Item key={choice.file} onClick={() => save.mutate(choice)}>
            {choice.label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
  return (
    <Page title="Audit" intro="Every call and every change, newest first." actions={menu}>
      <Problem error={save.error} />
      <UrlTabs
        tabs={[
          { id: 'calls', label: 'Calls', content: <Calls /> },
          { id: 'changes', label: 'Configuration changes', content: <Changes api={api} /> },
          ...(may('administer') ? [{ id: 'erase', label: 'Erasure', content: <EraseUser /> }] : []),
        ]}
      />
    </Page>
  );
}
