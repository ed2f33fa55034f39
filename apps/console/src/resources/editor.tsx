import type { ReactNode } from 'react';
import { useEditable } from '../api/queries';
import { send } from '../api/request';
import { Form } from '../form/form';
import { Loaded } from '../ui/loaded';
import { mergePatchBetween } from './merge-patch-between';

interface Props {
  path: string;
  readOnly: boolean;
  onSaved?: () => void;
  children: ReactNode;
}

/** A form that reads a resource and saves it back, unless someone else has changed it in between. */
export function Editor({ path, readOnly, onSaved, children }: Props): ReactNode {
  return (
    <Loaded query={useEditable<object>(path)}>
      {({ value, etag }) => {
        const save = async (draft: object, force: boolean): Promise<unknown> => {
          const answer = await ('id' in value
            ? send('PATCH', path, { etag, force, body: mergePatchBetween(value, draft) })
            : send('PUT', path, { etag, force, body: draft }));
          onSaved?.();
          return answer;
        };
        return (
          <Form key={etag} initial={value} submit="Save" done="Saved." readOnly={readOnly} save={save}>
            {children}
          </Form>
        );
      }}
    </Loaded>
  );
}
