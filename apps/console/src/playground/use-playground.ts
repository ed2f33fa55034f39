import { skipToken, useQuery } from '@tanstack/react-query';
import type { PlaygroundAnswer, PlaygroundInput } from '@toolgate/contracts';
import { queryClient } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';

/** A request, and what has come of it. With neither answer nor error it is under way. */
export interface PlaygroundRequest {
  input: PlaygroundInput;
  answer?: PlaygroundAnswer;
  error?: Error;
}

interface State {
  draft: Partial<PlaygroundInput>;
  request?: PlaygroundRequest;
}

interface Playground extends State {
  saveDraft: (draft: State['draft']) => void;
  run: (input: PlaygroundInput) => void;
}

/**
 * The playground's draft and latest request. They live in the query cache, so they survive a visit to another page.
 * Signing out or reloading clears them, the API key included.
 */
export function usePlayground(): Playground {
  const { api } = useSession();
  const queryKey = ['playground', api];
  const { data } = useQuery<State>({
    queryKey,
    queryFn: skipToken,
    initialData: { draft: {} },
    gcTime: Infinity,
    structuralSharing: false,
  });
  const set = (change: (state: State) => Partial<State>): void =>
    void queryClient.setQueryData<State>(queryKey, (state) => state && { ...state, ...change(state) });

  const run = (input: PlaygroundInput): void => {
    const finish = (end: Partial<PlaygroundRequest>): void => {
      set(({ request }) => (request?.input === input ? { request: { input, ...end } } : {}));
      void queryClient.invalidateQueries();
    };
    set(() => ({ request: { input } }));
    send<PlaygroundAnswer>('POST', `${api}/playground`, { body: input }).then(
      (answer) => finish({ answer }),
      (error: Error) => finish({ error }),
    );
  };
  return { draft: {}, ...data, run, saveDraft: (draft) => set(() => ({ draft })) };
}
