import { skipToken, useQuery } from '@tanstack/react-query';
import type { PlaygroundAnswer, PlaygroundInput } from '@toolgate/contracts';
import { queryClient } from '../api/queries';
import { send } from '../api/request';
import { useSession } from '../session/session';

/** A request, and what has come of it. With neither answer nor error it is under way. */
export interface Attempt {
  input: PlaygroundInput;
  answer?: PlaygroundAnswer;
  error?: Error;
}

interface State {
  draft: Partial<PlaygroundInput>;
  attempt?: Attempt;
}

interface Playground extends State {
  keep: (draft: State['draft']) => void;
  run: (input: PlaygroundInput) => void;
}

/**
 * The state lives in the query cache: it outlasts a visit to another page, and goes, key and all, on signing out or
 * reloading.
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
    const settle = (end: Partial<Attempt>): void => {
      set(({ attempt }) => (attempt?.input === input ? { attempt: { input, ...end } } : {}));
      void queryClient.invalidateQueries();
    };
    set(() => ({ attempt: { input } }));
    send<PlaygroundAnswer>('POST', `${api}/playground`, { body: input }).then(
      (answer) => settle({ answer }),
      (error: Error) => settle({ error }),
    );
  };
  return { draft: {}, ...data, run, keep: (draft) => set(() => ({ draft })) };
}
