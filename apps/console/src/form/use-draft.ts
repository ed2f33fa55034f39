import { useState } from 'react';
import { queryClient, useChange } from '../api/queries';
import { ConflictError, request, type Versioned } from '../api/request';
import { isSame, mergeDrafts } from './compare-drafts';
import type { Draft } from './draft';
import { mergePatchBetween } from './merge-patch-between';
import { useDraftGuard } from './open-drafts';

/** That someone else saved while a draft was open. Their version is now its `base`. */
export interface Overtaken {
  /** The version from before theirs. */
  before: object;
  /** What both changed, and the draft would overwrite. */
  clashes: string[];
}

/** A draft that is guarded and can be saved. */
export interface SavableDraft<T extends object> extends Draft {
  value: T;
  base: T;
  changed: boolean;
  overtaken: Overtaken | null;
  saving: boolean;
  save: (force: boolean) => void;
  /** Goes back to `base`. */
  discard: () => void;
}

interface Options<T> {
  /** Resolves with the API's answer, whose warnings are then shown, and with the version that was stored. */
  write: (value: T, base: Versioned<T>, force: boolean) => Promise<Versioned<unknown>>;
  /** Announced after saving. */
  done?: string;
  /** For what is not worth a question, such as a token on the sign-in page. */
  unguarded?: boolean;
}

interface State<T> {
  /** The latest `stored` that was taken in. */
  seen: Versioned<T>;
  base: Versioned<T>;
  value: T;
  overtaken: Overtaken | null;
  generation: number;
}

/** A draft of `stored`. When `stored` is read again, an untouched draft follows it, and an edited one is merged. */
export function useDraft<T extends object>(stored: Versioned<T>, options: Options<T>): SavableDraft<T> {
  const [state, setState] = useState<State<T>>({
    seen: stored,
    base: stored,
    value: stored.value,
    overtaken: null,
    generation: 0,
  });
  if (state.seen !== stored) setState(follow(state, stored));
  const { base, value, overtaken, generation } = state;
  const changed = !isSame(base.value, value);
  useDraftGuard(changed && !options.unguarded);

  const change = useChange(async (force: boolean) => {
    const { value: answer, etag } = await options.write(value, base, force);
    setState((current) => ({ ...current, base: { value, etag }, overtaken: null }));
    return answer;
  }, options.done);
  /** An error describes the draft as it was sent, so an edit withdraws it. */
  const edit = (next: (current: State<T>) => State<T>): void => {
    setState(next);
    if (change.error) change.reset();
  };
  return {
    value,
    base: base.value,
    changed,
    overtaken,
    generation,
    error: overtaken && change.error instanceof ConflictError ? null : change.error,
    saving: change.isPending,
    save: change.mutate,
    update: (next) => edit((current) => ({ ...current, value: next(current.value) as T })),
    discard: () => edit((current) => ({ ...current, value: base.value, overtaken: null, generation: generation + 1 })),
  };
}

function follow<T extends object>({ base, value, overtaken, generation }: State<T>, stored: Versioned<T>): State<T> {
  const merged = mergeDrafts(base.value, value, stored.value);
  const isOvertaken = stored.etag !== base.etag && !isSame(base.value, stored.value) && !isSame(base.value, value);
  const clashes = [...new Set([...(overtaken?.clashes ?? []), ...merged.clashes])];
  return {
    seen: stored,
    base: stored,
    value: merged.value,
    overtaken: isOvertaken ? { before: overtaken?.before ?? base.value, clashes } : overtaken,
    generation: generation + Number(!isSame(value, merged.value)),
  };
}

/** A draft of what `useEditable(path)` has read. A save that comes too late reads it again. */
export function useStoredDraft<T extends object>(
  path: string,
  stored: Versioned<T>,
  done: string,
  onSaved?: () => void,
): SavableDraft<T> {
  const write: Options<T>['write'] = async (value, { value: before, etag }, force) => {
    const [method, body] = 'id' in before ? ['PATCH', mergePatchBetween(before, value)] : ['PUT', value];
    const response = await request(method, path, { etag, force, body }).catch(async (error: unknown) => {
      if (error instanceof ConflictError) await queryClient.invalidateQueries({ queryKey: ['edit', path] });
      throw error;
    });
    const answer: unknown = await response.json();
    onSaved?.();
    return { value: answer, etag: response.headers.get('etag') };
  };
  return useDraft(stored, { write, done });
}
