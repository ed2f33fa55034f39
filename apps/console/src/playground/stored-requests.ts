import type { PlaygroundAnswer, PlaygroundInput } from '@toolgate/contracts';
import type { Session } from '../session/session';

/** What it takes to show a request and go on with it. It holds no key. */
export interface StoredRequest {
  /** Its `conversation` is the request's own, and serves as its id. */
  input: Pick<PlaygroundInput, 'model' | 'prompt' | 'sources' | 'user'> & { conversation: string };
  /** Known once the gateway has begun to answer. */
  run?: Pick<PlaygroundAnswer, 'run_id' | 'ticket'>;
  answer?: PlaygroundAnswer;
}

const nameOf = ({ member, tenant }: Session): string => `toolgate.playground.v1.${tenant}.${member.id}`;

export const isUnfinished = ({ run, answer }: StoredRequest): boolean =>
  run !== undefined && answer?.status !== 'completed' && answer?.status !== 'round_limit';

/** The member's unfinished requests, newest first. They outlast the tab, since an approval can take a day. */
export function readRequests(session: Session): StoredRequest[] {
  return JSON.parse(localStorage.getItem(nameOf(session)) ?? '[]') as StoredRequest[];
}

/** Stores a request if it is unfinished, and else removes it. Those of other tabs stay. */
export function storeRequest(session: Session, { input, run, answer }: StoredRequest): void {
  const others = readRequests(session).filter((stored) => stored.input.conversation !== input.conversation);
  const requests = [{ input, run, answer }, ...others].filter(isUnfinished);
  if (requests.length > 0) localStorage.setItem(nameOf(session), JSON.stringify(requests));
  else localStorage.removeItem(nameOf(session));
}
