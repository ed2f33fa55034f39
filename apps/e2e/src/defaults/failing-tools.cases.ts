import type { Toolgate } from '../harness';
import { calling, openScene, thenEcho } from '../harness/scene';

export default function (toolgate: Toolgate): void {
  test("one user's failing calls neither show to another nor stop another tool", async () => {
    const { ask, model, server } = await openScene(toolgate, {
      server: {
        intercept: ({ params }, response) =>
          params['name'] === 'book' && response.writeHead(500).end('{"error":{"message":"Card 4242 is declined"}}'),
      },
    });
    const asked = () => server.count('tools/call');
    const calls = Array.from({ length: 6 }, (_, seat) => ({ name: 'depot__book', arguments: { seat } }));
    model.setScript(thenEcho({ calls }));
    for (let run = 0; run < 4; run++) expect((await ask({ user: 'ann' })).text).toContain('Card 4242');
    expect(asked()).toBe(24);

    model.setScript(thenEcho(calling('depot__book'), calling('depot__book'), calling('depot__peek')));
    const [, refused, other] = (await ask({ user: 'bob' })).text.split(' | ');
    expect([refused, other]).toEqual([
      'Error: the call failed: The tool keeps failing (HTTP 500), so it was not called; it will be tried again shortly.',
      'peek ok',
    ]);
    expect(asked()).toBe(26);
  });
}
