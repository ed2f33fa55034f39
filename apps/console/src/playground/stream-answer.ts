import type { PlaygroundAnswer, PlaygroundEvent, PlaygroundInput } from '@toolgate/contracts';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { request } from '../api/request';

type Progress = Extract<PlaygroundEvent, { type: 'start' | 'text' }>;

/** Sends a prompt, or resumes its run. `api` is the tenant's path. */
export async function streamAnswer(
  api: string,
  input: PlaygroundInput,
  onProgress: (event: Progress) => void,
): Promise<PlaygroundAnswer> {
  const { body } = await request('POST', `${api}/playground`, { body: { ...input, stream: true } });
  const reader = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (;;) {
    const { value } = (await reader?.read().catch(() => undefined)) ?? {};
    if (!value) throw new Error('The connection to Toolgate broke before the run had finished.');
    const event = JSON.parse(value.data) as PlaygroundEvent;
    if (event.type === 'answer') return event.answer;
    if (event.type === 'error') throw new Error(event.message);
    onProgress(event);
  }
}
