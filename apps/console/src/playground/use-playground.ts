import { skipToken, useQuery } from '@tanstack/react-query';
import type { PlaygroundInput } from '@toolgate/contracts';
import { queryClient } from '../api/queries';
import { ApiError, send } from '../api/request';
import { useSession } from '../session/session';
import { isUnfinished, readRequests, storeRequest, type StoredRequest } from './stored-requests';
import { streamAnswer } from './stream-answer';

/** A request, and what has come of it. */
export interface PlaygroundRequest extends StoredRequest {
  underWay?: boolean;
  /** What the model has written so far. */
  text?: string;
  error?: Error;
}

interface State {
  draft: Partial<PlaygroundInput>;
  /** Newest first. */
  requests: PlaygroundRequest[];
}

export interface Playground extends State {
  saveDraft: (draft: State['draft']) => void;
  /** Takes the place of the requests that have finished. */
  start: (input: PlaygroundInput) => Promise<void>;
  resume: (request: PlaygroundRequest, answer?: PlaygroundInput['answer']) => Promise<void>;
  withdraw: (request: PlaygroundRequest) => Promise<string>;
}

/**
 * The playground's draft and requests. They live in the query cache, so they survive a visit to another page. Signing
 * out or reloading clears the draft with its key, and leaves the unfinished requests.
 */
export function usePlayground(): Playground {
  const session = useSession();
  const queryKey = ['playground', session.api];
  const { data } = useQuery<State>({
    queryKey,
    queryFn: skipToken,
    initialData: () => ({ draft: {}, requests: readRequests(session) }),
    gcTime: Infinity,
    structuralSharing: false,
  });
  const { draft, requests } = data as State;
  const set = (change: (state: State) => Partial<State>): void =>
    void queryClient.setQueryData<State>(queryKey, (state) => state && { ...state, ...change(state) });
  const replace = ({ input }: PlaygroundRequest, ...next: PlaygroundRequest[]): void =>
    set((state) => ({ requests: state.requests.flatMap((shown) => (shown.input === input ? next : shown)) }));

  const perform = async ({ input, run }: StoredRequest, more: Partial<PlaygroundInput>): Promise<void> => {
    let request: PlaygroundRequest = { input, run };
    const show = (change: Partial<PlaygroundRequest>): void => replace(request, (request = { ...request, ...change }));
    const store = (change: Partial<PlaygroundRequest>): void => {
      show(change);
      storeRequest(session, request);
    };
    show({ underWay: true });
    try {
      const answer = await streamAnswer(session.api, { ...input, ...run, ...more }, (event) => {
        if (event.type === 'text') show({ text: (request.text ?? '') + event.text });
        else store({ run: { run_id: event.run_id, ticket: event.ticket } });
      });
      store({ underWay: false, answer });
    } catch (error) {
      show({ underWay: false, error: error as Error });
    }
    void queryClient.invalidateQueries();
  };

  return {
    draft,
    requests,
    saveDraft: (next) => set(() => ({ draft: next })),
    start({ key, model, prompt, sources, user }) {
      const conversation = `playground-${crypto.getRandomValues(new Uint32Array(2)).join('')}`;
      const request = { input: { model, prompt, sources, user, conversation } };
      set((state) => ({
        requests: [request, ...state.requests.filter((each) => each.underWay || isUnfinished(each))],
      }));
      return perform(request, { key });
    },
    resume: (request, answer) => perform(request, { key: draft.key, answer }),
    async withdraw(request) {
      const body = { ...request.run, key: draft.key };
      const told = await send('POST', `${session.api}/playground/withdraw`, { body }).then(
        () => 'The run is withdrawn.',
        (error: unknown) => {
          if (!(error instanceof ApiError && error.param === 'key')) throw error;
          return "The run's key is gone, so it is only taken off this page. Its approvals expire by themselves.";
        },
      );
      storeRequest(session, { input: request.input });
      replace(request);
      return told;
    },
  };
}
