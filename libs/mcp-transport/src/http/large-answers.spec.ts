import { setImmediate as tick } from 'node:timers/promises';
import { LargeAnswers } from './large-answers';

it('reads four large answers at a time, and small ones at once', async () => {
  const answers = new LargeAnswers();
  const reading: string[] = [];
  const ends = new Map<string, (error?: Error) => void>();
  const read = (name: string, bytes: number) => {
    const response: any = {
      async read(onChunk: (chunk: Buffer) => unknown) {
        await onChunk(Buffer.alloc(bytes));
        reading.push(name);
        await new Promise<void>((resolve, reject) => ends.set(name, (error) => (error ? reject(error) : resolve())));
      },
    };
    return answers.read(response, () => {}).catch(() => {});
  };
  const all = [...[...'abcdef'].map((name) => read(name, 2 ** 21)), read('small', 1000)];
  await tick();
  expect(reading.toSorted()).toEqual([...'abcd', 'small']);

  ends.get('small')!();
  ends.get('a')!();
  await tick();
  expect(reading.slice(5)).toEqual(['e']);
  ends.get('b')!(new Error('broke off'));
  await tick();
  expect(reading.slice(5)).toEqual(['e', 'f']);
  for (const end of ends.values()) end();
  await Promise.all(all);
});
