import { Grid } from '@mantine/core';
import { describeWindow } from '@toolgate/contracts';
import { useId, type ReactNode } from 'react';
import { useField } from '../form/draft';
import { NumberField, TextField } from '../form/fields';

const USUAL_WINDOWS = [60, 3600, 86_400, 7 * 86_400, 30 * 86_400];
const CODE = { input: 'mono' };

/** The columns of a rule's `limit`, which is at `at`. */
export function LimitFields({ at }: { at: string }): ReactNode {
  const seconds = useField<number>(`${at}.window_seconds`).value ?? 0;
  const window = Number.isInteger(seconds) && seconds > 0 ? describeWindow(seconds) : 'Up to 90 days';
  const windows = useId();
  return (
    <>
      <Grid.Col span={{ base: 12, md: 3 }}>
        <TextField
          name={`${at}.sum`}
          label="Add up"
          description="1 counts the calls"
          placeholder="args.amount"
          classNames={CODE}
        />
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 3 }}>
        <TextField
          name={`${at}.per`}
          label="For each"
          description="Empty: the whole tenant"
          placeholder="args.customer"
          suggestions={['user', 'key.name']}
          classNames={CODE}
        />
      </Grid.Col>
      <Grid.Col span={{ base: 6, md: 3 }}>
        <NumberField name={`${at}.window_seconds`} label="Window in seconds" description={window} list={windows} />
        <datalist id={windows}>
          {USUAL_WINDOWS.map((length) => (
            <option key={length} value={length} label={describeWindow(length)} />
          ))}
        </datalist>
      </Grid.Col>
      <Grid.Col span={{ base: 6, md: 3 }}>
        <NumberField name={`${at}.max`} label="At most" description="The rule applies past this" />
      </Grid.Col>
    </>
  );
}
