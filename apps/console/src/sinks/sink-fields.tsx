import { NativeSelect } from '@mantine/core';
import type { Sink } from '@toolgate/contracts';
import { use, useState, type ReactNode } from 'react';
import { DraftContext, useField, type Draft } from '../form/draft';
import { ChoiceField, NumberField, SecretField, TextField } from '../form/fields';
import { More } from '../form/form';
import { PairsField } from '../form/rows';

export const SINK_KINDS: Record<Sink['kind'], { label: string; example: string }> = {
  http: { label: 'HTTP', example: 'https://siem.example.com/toolgate' },
  otlp: { label: 'OTLP logs', example: 'https://collector.example.com:4318/v1/logs' },
  s3: { label: 'S3', example: 'https://my-bucket.s3.eu-west-1.amazonaws.com/audit' },
};

const FORMATS = [
  { value: 'jsonl', label: "JSON lines, as in the log's export" },
  { value: 'ocsf', label: 'OCSF' },
];

const NO_BUCKET = { region: null, access_key_id: null, secret_access_key: null };

export function SinkFields({ isNew }: { isNew: boolean }): ReactNode {
  const { value: sink, update } = use(DraftContext) as Draft;
  const kind = useField<Sink['kind']>('kind').value ?? 'http';
  /** The bucket's settings from before another kind was chosen, which takes none. */
  const [bucket, setBucket] = useState<object>({});
  const choose = (next: string): void => {
    const { region, access_key_id, secret_access_key } = sink as Sink;
    if (kind === 's3') setBucket({ region, access_key_id, secret_access_key });
    update((draft) => ({ ...draft, ...(next === 's3' ? bucket : NO_BUCKET), kind: next }));
  };
  return (
    <>
      {isNew && <TextField name="name" label="Name" placeholder="siem" required data-autofocus />}
      <NativeSelect
        label="Kind"
        data={Object.entries(SINK_KINDS).map(([value, { label }]) => ({ value, label }))}
        value={kind}
        onChange={({ target }) => choose(target.value)}
      />
      <TextField
        name="url"
        label="URL"
        description={isNew ? undefined : 'With another address, kind or format, the log is sent again from its start.'}
        placeholder={SINK_KINDS[kind].example}
        required
      />
      {kind === 's3' && (
        <>
          <TextField name="access_key_id" label="Access key ID" required />
          <SecretField name="secret_access_key" label="Secret access key" required />
          <TextField name="region" label="Region" placeholder="From the URL, or else us-east-1" />
        </>
      )}
      <ChoiceField name="format" label="Format" data={FORMATS} />
      <PairsField
        name="headers"
        label="Headers"
        noun="header"
        description="Values are stored encrypted, and never shown."
        secret
      />
      <More label="Start and pace">
        <NumberField
          name="after"
          label="Start after event"
          description="A copy verifies only if it begins with the first event."
          placeholder="0"
        />
        <NumberField name="interval_seconds" label="Seconds between batches" placeholder="0" />
      </More>
    </>
  );
}
