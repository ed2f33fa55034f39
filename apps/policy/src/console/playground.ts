import { Injectable } from '@nestjs/common';
import {
  invalidField,
  PLAYGROUND_SENDER,
  type Member,
  type PlaygroundAnswer,
  type PlaygroundInput,
  type PlaygroundRun,
} from '@toolgate/contracts';
import { FIRST_ADMIN } from '../platform/access/member-view';
import { GatewayClient } from './gateway-client';
import { PlaygroundKeys, type ChosenKey, type Sender } from './playground-keys';

/** A run that the gateway has begun to answer. */
export interface StartedRun extends Pick<PlaygroundAnswer, 'run_id' | 'ticket'> {
  read: (onText: (text: string) => void) => Promise<PlaygroundAnswer>;
}

/**
 * Sends prompts to the gateway for the console, whose pages may talk to no other origin. A member chooses no address,
 * path or header name, and gains nothing that the key does not give.
 */
@Injectable()
export class Playground {
  constructor(
    private readonly gateway: GatewayClient,
    private readonly keys: PlaygroundKeys,
  ) {}

  /** Sends one chat completion, after any answer that its run waits for. */
  async start(sender: Sender, input: PlaygroundInput, signal: AbortSignal): Promise<StartedRun> {
    const key = await this.keys.choose(sender, input);
    const body = chatBody(input, senderMetadata(sender.member, key, input));
    const post = { method: 'POST', key: key.secret, headers: headersOf(input), signal };
    if (input.answer) {
      const { id, ...given } = input.answer;
      // A question that has ended meanwhile leaves a run that can still be resumed.
      (await this.gateway.request({ ...post, path: `questions/${id}/answer`, body: given, accepts: [409] })).discard();
    }
    const response = await this.gateway.request({ ...post, path: 'chat/completions', body });
    const run_id = String(response.headers['x-toolgate-run']);
    const run = { run_id, ticket: this.keys.ticket(sender, run_id, key) };
    const read: StartedRun['read'] = async (onText) => {
      const completion = await this.gateway.readCompletion(response, onText);
      return { ...run, ...completion, warnings: [...key.warnings, ...completion.warnings] };
    };
    return { ...run, read };
  }

  /** Ends a run, so that nobody is left to approve its calls in vain. One that is gone already is no error. */
  async withdraw(sender: Sender, run: PlaygroundRun, signal: AbortSignal): Promise<void> {
    const { secret: key } = await this.keys.choose(sender, run);
    const path = `runs/${run.run_id}`;
    (await this.gateway.request({ method: 'DELETE', path, key, accepts: [404], signal })).discard();
  }
}

/**
 * Names the member on each call, so that they cannot approve it. The admin token is no person, and is all that a first
 * start has. A request with no source makes no call, and its metadata would be relayed to the provider.
 */
function senderMetadata(
  { id, name }: Member,
  { settings }: ChosenKey,
  { sources }: PlaygroundInput,
): object | undefined {
  const fixed = Object.values(PLAYGROUND_SENDER).find((field) => settings.context.metadata?.[field] !== undefined);
  if (fixed) throw invalidField('key', `fixes the metadata '${fixed}', in which the playground names you`);
  if (id === FIRST_ADMIN.id || sources.length + settings.attach.length === 0) return undefined;
  return { [PLAYGROUND_SENDER.name]: name, [PLAYGROUND_SENDER.id]: id };
}

function chatBody({ model, prompt, sources, user, stream }: PlaygroundInput, metadata: object | undefined): object {
  const tools = sources.length > 0 ? sources.map((server_label) => ({ type: 'mcp', server_label })) : undefined;
  return { model, messages: [{ role: 'user', content: prompt }], tools, user, metadata, stream };
}

function headersOf({ conversation, run_id }: PlaygroundInput): Record<string, string> {
  return {
    'x-toolgate-call-source': 'playground',
    'x-toolgate-elicitation': 'form, url',
    ...(conversation && { 'x-toolgate-conversation': conversation }),
    ...(run_id && { 'x-toolgate-run': run_id }),
  };
}
