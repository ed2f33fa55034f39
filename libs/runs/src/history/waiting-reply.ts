import { createHash, hash, type Hash } from 'node:crypto';
import { ID_LENGTH } from '@toolgate/contracts';
import { textOf, type Turn } from '@toolgate/conversation';
import type { CallContext } from '@toolgate/tool-call';
import { waitingStatus } from '../journal/journal-state';
import type { Step } from '../loop/loop';

const OPENING = 'This request is waiting for';
const OPENINGS = new RegExp(`${OPENING} (approval|an answer)`);
const REFERENCE = new RegExp(`\\(Reference: ([0-9A-Za-z]{${ID_LENGTH}})\\)`);

/** What a run that waits says in place of an answer. It is written for the app's user. */
export function awaitingSentence(runId: string, steps: readonly Step[] = []): string {
  const states = steps.at(-1)?.calls.map(({ state }) => state) ?? [];
  const messages = new Set(states.flatMap((state) => ('approval' in state ? (state.approval.messages ?? []) : [])));
  const reasons = [...messages].map((message) => (/\p{Sentence_Terminal}$/u.test(message) ? message : `${message}.`));
  const reference = `(Reference: ${runId.slice(-ID_LENGTH)})`;
  const sentences =
    waitingStatus(states) === 'awaiting_input'
      ? [`${OPENING} an answer from you.`, 'It will go ahead once you have answered the question.']
      : [`${OPENING} approval.`, ...reasons, 'It will go ahead when you write again after it is approved.'];
  return [...sentences, reference].join(' ');
}

/** The run that an assistant turn's waiting sentence names, and what the turn says before that sentence. */
export function readWaitingReply({ role, parts, native }: Turn): { runId: string; before: string } | undefined {
  if (role !== 'assistant') return undefined;
  const refusal = native?.value.refusal;
  const text = textOf(parts) + (typeof refusal === 'string' ? refusal : '');
  const start = text.search(OPENINGS);
  const [, reference] = start < 0 ? [] : (REFERENCE.exec(text.slice(start)) ?? []);
  return reference === undefined ? undefined : { runId: `run_${reference}`, before: text.slice(0, start) };
}

/**
 * The digest by which a later turn finds a run that waits. When the app names a user or a conversation, the reference
 * in the sentence is enough. When it names neither, the user's messages so far count too, so that a person who has seen
 * another's reference cannot have the model repeat it.
 */
export class WaitingDigest {
  private readonly said: Hash | undefined;

  constructor(private readonly context: CallContext) {
    if (context.user === null && context.conversation === null) this.said = createHash('sha256');
  }

  add({ role, parts }: Turn): void {
    if (role === 'user') this.said?.update(JSON.stringify(textOf(parts)));
  }

  of(runId: string): string {
    const said = this.said?.copy().digest('base64url');
    return hash('sha256', JSON.stringify(['waiting', runId, this.context.conversation, said]), 'base64url');
  }
}
