import { Anchor, Button, Grid, Paper } from '@mantine/core';
import type { CreatedKey, PlaygroundInput } from '@toolgate/contracts';
import { useEffect, useState, type ReactNode } from 'react';
import { useChange } from '../api/queries';
import { send } from '../api/request';
import { ChecksField, LongTextField, SecretField, TextField } from '../form/fields';
import { Fields } from '../form/form';
import { useModelNames } from '../resources/use-model-names';
import { useSession } from '../session/session';
import { useSourceLabels } from '../sources/use-source-labels';
import { hoursAgo } from '../text/format';
import { Empty, Page } from '../ui/page';
import { RequestView } from './request-view';
import { usePlayground } from './use-playground';

/** What the scripted model of a first start understands. */
const DEMO = { model: 'stand-in', prompt: 'Look up ada@example.com and refund 42 on pay_1001' };

export function PlaygroundPage(): ReactNode {
  const { api } = useSession();
  const { draft: savedDraft, saveDraft, request, run } = usePlayground();
  const [typed, setTyped] = useState(savedDraft);
  const models = useModelNames();
  const labels = useSourceLabels();
  const draft = {
    model: models[0],
    sources: labels.slice(0, 1),
    prompt: models[0] === DEMO.model ? DEMO.prompt : '',
    ...typed,
  };
  useEffect(() => saveDraft(typed), [typed]);
  const createKey = useChange(async () => {
    const { key } = await send<CreatedKey>('POST', `${api}/keys`, {
      body: { name: 'playground', expires_at: hoursAgo(-1) },
    });
    setTyped((current) => ({ ...current, key }));
  }, 'The key “playground” is good for an hour.');

  return (
    <Page title="Playground" intro="Send a prompt as an app would. The calls are real, and are logged like any other.">
      <Grid>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Paper
            component="form"
            p="md"
            onSubmit={(event) => {
              event.preventDefault();
              createKey.reset();
              // The run's id is unknown until the answer, so a unique conversation id finds its calls in the log.
              run({
                ...draft,
                conversation: `playground-${crypto.getRandomValues(new Uint32Array(2)).join('')}`,
              } as PlaygroundInput);
            }}
          >
            <Fields draft={{ value: draft, update: setTyped, error: createKey.error ?? request?.error ?? null }}>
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
            <Button type="submit" fullWidth mt="md" loading={request && !request.answer && !request.error}>
              Send
            </Button>
          </Paper>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 8 }}>
          {request ? (
            <RequestView request={request} run={run} />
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
