import { createContext, use, useLayoutEffect } from 'react';

/** What is asked before a draft is lost. */
export interface Warning {
  title: string;
  text: string;
}

export interface Question extends Warning {
  leave: () => void;
  stay?: () => void;
}

const UNSAVED: Warning = { title: 'Leave without saving?', text: 'Your changes are not in force until you save them.' };

/** The id of the enclosing dialog, whose closing loses only the drafts inside it. */
export const DialogContext = createContext<string | null>(null);

const drafts = new Set<{ dialog: string | null; warning: Warning }>();
const questions = new EventTarget();

/** While `unsaved`, whatever would unmount this component asks first, and a session that ends leaves it mounted. */
export function useDraftGuard(unsaved: boolean, warning = UNSAVED): void {
  const dialog = use(DialogContext);
  useLayoutEffect(() => {
    if (!unsaved) return;
    const draft = { dialog, warning };
    drafts.add(draft);
    return () => void drafts.delete(draft);
  }, [unsaved, dialog, warning]);
}

export const hasDrafts = (): boolean => drafts.size > 0;

/** Lets the page be left with no question, once what it edits has been saved or deleted. */
export const releaseDrafts = (): void => drafts.clear();

/** Calls `leave` at once if no draft would be lost, and else once the member agrees. */
export function askBeforeLeaving(
  leave: () => void,
  { dialog, stay }: { dialog?: string; stay?: () => void } = {},
): void {
  const draft = [...drafts].findLast((open) => dialog === undefined || open.dialog === dialog);
  if (!draft) return leave();
  questions.dispatchEvent(new CustomEvent<Question>('ask', { detail: { ...draft.warning, leave, stay } }));
}

export function onQuestion(show: (question: Question) => void): () => void {
  const listener = (event: Event): void => show((event as CustomEvent<Question>).detail);
  questions.addEventListener('ask', listener);
  return () => questions.removeEventListener('ask', listener);
}
