import type { ReactNode } from 'react';
import { useEditable } from '../api/queries';
import type { Versioned } from '../api/request';
import { DraftForm } from '../form/form';
import { useStoredDraft } from '../form/use-draft';
import { Loaded } from '../ui/loaded';

interface Props {
  path: string;
  readOnly?: boolean;
  onSaved?: () => void;
  children: ReactNode;
}

/** A form that reads a resource and saves it back. */
export function Editor(props: Props): ReactNode {
  return (
    <Loaded query={useEditable<object>(props.path)}>
      {(stored) => <StoredForm key={props.path} stored={stored} {...props} />}
    </Loaded>
  );
}

/** As `Editor`, for a resource that the caller has read. */
export function StoredForm({ path, stored, onSaved, ...layout }: Props & { stored: Versioned<object> }): ReactNode {
  return <DraftForm draft={useStoredDraft(path, stored, 'Saved.', onSaved)} submit="Save" {...layout} />;
}
