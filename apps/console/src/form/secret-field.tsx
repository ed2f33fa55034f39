import { Anchor, Textarea, TextInput } from '@mantine/core';
import { SECRET_MASK } from '@toolgate/contracts';
import { useId, type ChangeEvent, type ReactNode } from 'react';
import { useField, type Named } from './draft';

/** The props of an input for a secret. It never holds the mask, so nothing that is typed can join it. */
export function secretInput(value: string | null | undefined): Record<string, string> {
  return {
    type: 'password',
    autoComplete: 'new-password',
    value: value === SECRET_MASK ? '' : (value ?? ''),
    ...(value === SECRET_MASK && { placeholder: 'Stored. Type to replace it.' }),
  };
}

interface Props extends Named {
  /** It can be replaced, but not removed. */
  required?: boolean;
  /** One may be stored although the API shows no mask for it. */
  mayBeStored?: boolean;
  multiline?: boolean;
}

/** Empty, it keeps the stored secret. What is typed replaces that, and a button removes it. */
export function SecretField({ name, required, mayBeStored, multiline, ...props }: Props): ReactNode {
  const { value, base, set, error } = useField<string>(name);
  const id = useId();
  const stored = base === SECRET_MASK || Boolean(mayBeStored);
  const kept = base === SECRET_MASK ? base : undefined;
  const removed = stored && value === null;
  const { type, ...secret } = secretInput(value);
  const input = {
    ...props,
    id,
    error,
    required: required && value !== SECRET_MASK,
    placeholder: removed ? 'Removed when you save.' : mayBeStored ? 'Empty keeps what is stored.' : undefined,
    ...secret,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => set(target.value || kept),
  };
  return (
    <div>
      {multiline ? <Textarea resize="vertical" spellCheck={false} {...input} /> : <TextInput type={type} {...input} />}
      {stored && !required && (
        <Anchor
          component="button"
          type="button"
          size="xs"
          py={4}
          aria-describedby={`${id}-label`}
          onClick={() => set(removed ? kept : null)}
        >
          {removed ? 'Keep the stored one' : 'Remove the stored one'}
        </Anchor>
      )}
    </div>
  );
}
