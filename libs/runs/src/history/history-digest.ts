import { createHash, type Hash } from 'node:crypto';
import { callsOf, textOf, type Part, type Turn } from '@toolgate/conversation';
import { canonicalJson } from '@toolgate/exact-json';
import { SEARCH_NAME, type CallContext, type SourceRequest } from '@toolgate/tool-call';
import { isWaiting } from '../journal/journal-state';
import type { LoopResult } from '../loop/loop';
import { awaitingSentence } from './waiting-reply';
import { bytesWithoutSpace } from './without-space';

/**
 * A running digest of a chat's history, from which each answer to that history gets its own. A run stores those of its
 * answer, and the next turn finds the run by them.
 *
 * When the app names a user or a conversation, only what was said counts, so a new system prompt or token changes
 * nothing. When it names neither, all else that could tell two people apart counts too.
 */
export class HistoryDigest {
  private readonly hash: Hash = createHash('sha256');
  private readonly anonymous: boolean;

  constructor({ user, conversation, metadata }: CallContext, sources: readonly SourceRequest[]) {
    this.anonymous = user === null && conversation === null;
    const credentials = sources.flatMap(({ url, headers }) => ((url ?? headers) ? [[url, headers]] : []));
    this.feed('chat', canonicalJson(this.anonymous ? [metadata, credentials] : conversation));
  }

  add({ role, parts }: Turn): void {
    if (!this.anonymous && (role === 'system' || role === 'tool')) return;
    for (const part of parts) this.feed(role, essenceOf(part));
  }

  /** The digest of the answer that these consecutive assistant turns of an app's history give. */
  ofTurns(turns: readonly Turn[]): string {
    const [call] = turns.flatMap(callsOf);
    return call ? this.ofCall(call.id) : this.ofText(turns.map(({ parts }) => textOf(parts)).join(''));
  }

  /** The digests of each form in which an app may keep a run's answer: with its calls or as text, streamed or not. */
  ofRun(runId: string, { steps, status, functionCalls }: LoopResult): string[] {
    const rounds = steps.flatMap(({ round, calls }) => (round ? [{ turn: round.turn, calls }] : []));
    const said = rounds.map(({ turn }) => textOf(turn.parts));
    const texts = [said.join(''), said.at(-1) ?? ''];
    if (isWaiting(status)) texts.push(said.join('') + awaitingSentence(runId, steps));
    const firstCalls = [
      rounds.flatMap(({ turn }) => callsOf(turn))[0],
      rounds.flatMap(({ calls }) => calls).find(({ state }) => state.state === 'settled')?.part,
      rounds.flatMap(({ calls }) => calls).find(({ part }) => part.name === SEARCH_NAME)?.part,
      functionCalls[0],
    ];
    const ids = firstCalls.flatMap((call) => call?.id ?? []);
    const ofTexts = new Set(Array.from(new Set(texts), (text) => this.ofText(text)));
    return [...ofTexts, ...Array.from(new Set(ids), (id) => this.ofCall(id))];
  }

  /** The digest of a run that answers the history so far, for an app that never got the answer. */
  ofNoAnswer(): string {
    return this.hash.copy().update('no answer').digest('base64url');
  }

  private ofText(text: string): string {
    return this.hash.copy().update('answer ').update(bytesWithoutSpace(text)).digest('base64url');
  }

  private ofCall(id: string): string {
    return this.hash.copy().update(`call ${id}`).digest('base64url');
  }

  private feed(kind: string, text: string): void {
    if (text !== '') this.hash.update(`${kind} ${text.length} `).update(text);
  }
}

/** A tainted run stores this beside each digest, so that its taint is found even where several runs fit. */
export function taintedAnswer(digest: string): string {
  return `tainted ${digest}`;
}

/** Clients drop old reasoning and move cache marks from turn to turn, so neither counts. */
function essenceOf(part: Part): string {
  switch (part.type) {
    case 'text':
      return part.text;
    case 'file':
      return 'url' in part.source ? part.source.url : part.source.base64;
    case 'reasoning':
      return '';
    case 'tool-call':
      return `${part.id} ${part.arguments}`;
    case 'tool-result':
      return part.content.map(essenceOf).join('\n');
  }
}
