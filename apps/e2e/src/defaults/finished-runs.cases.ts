import type { Toolgate } from '../harness';
import { calling, openScene, thenEcho } from '../harness/scene';

export default function (toolgate: Toolgate): void {
  test('a key replays its answer', async () => {
    const scene = await openScene(toolgate, { script: thenEcho(calling('depot__book')) });
    const question = { headers: { 'idempotency-key': 'once' } };
    const first = await scene.ask(question);
    expect(await scene.ask(question)).toMatchObject({ id: first.id, text: first.text });
  });
}
