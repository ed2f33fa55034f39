import { Anchor, Button, Grid, Paper, Stack, Text } from '@mantine/core';
import { isDemoUrl, type CreatedKey, type PlaygroundInput, type Source } from '@toolgate/contracts';
import { useEffect, useState, type ReactNode } from 'react';
import { useAll, useChange } from '../api/queries';
import { send } from '../api/request';
import { useOnce } from '../form/double-click';
import { ChecksField, LongTextField, SecretField, TextField } from '../form/fields';
import { Fields } from '../form/form';
import { useModelNames } from '../resources/use-model-names';
import { useSession } from '../session/session';
import { cut, hoursAgo } from '../text/format';
import { Empty, Page } from '../ui/page';
import { namesField, RequestView } from './request-view';
import { usePlayground } from './use-playground';

/** What the scripted model of a first start understands. */
const DEMO = { model: 'stand-in', prompt: 'Look up ada@example.com and refund 42 on pay_1001' };

export function PlaygroundPage(): ReactNode {
  const { api } = useSession();
  const playground = usePlayground();
  const { requests } = playground;
  const [typed, setTyped] = useState(playground.draft);
  const models = useModelNames();
  const sources = useAll<Source>(`${api}/sources`).data?.data ?? [];
  const labels = sources.map(({ label }) => label);
  const isDemo = models[0] === DEMO.model;
  const usual = sources.find(({ url }) => isDemoUrl(url) === isDemo) ?? sources[0];
  const draft = {
    model: models[0],
    sources: usual ? [usual.label] : [],
    prompt: isDemo ? DEMO.prompt : '',
    ...typed,
  };
  useEffect(() => playground.saveDraft(typed), [typed]);
  const createKey = useChange(async () => {
    const { key } = await send<CreatedKey>('POST', `${api}/keys`, {
      body: { name: 'playground', expires_at: hoursAgo(-1) },
    });
    setTyped((current) => ({ ...current, key }));
  }, 'The key “playground” is good for an hour.');
  const submit = useOnce(() => {
    createKey.reset();
    return playground.start(draft as PlaygroundInput);
  });
  const error = createKey.error ?? requests.map((request) => request.error).find(namesField) ?? null;

  return (
    <Page title="Playground" intro="Send a prompt as an app would. The calls are real, and are logged like any other.">
      <Grid>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Paper
            component="form"
            p="md"
            onSubmit={(event) => {
              event.preventDefault();
              submit();
            }}
          >
            <Fields draft={{ value: draft, update: setTyped, error }}>
              <div>
                <SecretField name="key" label="Key" required />
                <Anchor
                  component="button"
                  type="button"
                  disabled={createKey.isPending}
                  onClick={() => createKey.mutate()}
                >
                  Create a key for one hour
                </Anchor>
              </div>
              <TextField name="model" label="Model" suggestions={models} required />
              {labels.length > 0 && <ChecksField name="sources" label="Sources" options={labels} />}
              <TextField name="user" label="Acting user" placeholder="Optional" />
              <LongTextField name="prompt" label="Prompt" rows={4} required />
            </Fields>
            <Button type="submit" fullWidth mt="md" loading={requests[0]?.underWay}>
              Send
            </Button>
          </Paper>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 8 }}>
          {requests.length > 0 ? (
            <Stack gap="xl">
              {requests.map((request) => (
                <Stack
                  key={request.input.conversation}
                  role="group"
                  aria-label={cut(request.input.prompt, 80)}
                  gap="xs"
                >
                  <Text fw={600}>“{cut(request.input.prompt, 200)}”</Text>
                  <RequestView request={request} playground={playground} />
                </Stack>
              ))}
            </Stack>
          ) : (
            <Empty
              title="Nothing sent yet"
              intro="Paste a key of this tenant or create one, tick the sources to offer, and send. Each call appears here as it is decided."
            />
          )}
        </Grid.Col>
      </Grid>
    </Page>
  );
}
