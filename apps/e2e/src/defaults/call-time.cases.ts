import type { Toolgate } from '../harness';
import { openScene } from '../harness/scene';

export default function (toolgate: Toolgate): void {
  test("a call is asked for progress, and ends at its source's timeout_seconds whatever it reports", async () => {
    const { ask, server, logged } = await openScene(toolgate, {
      source: { timeout_seconds: 1 },
      server: {
        tools: [
          {
            name: 'peek',
            run(_, { progress, untilCancelled }) {
              const timer = setInterval(() => progress({ progress: performance.now() }), 100);
              return untilCancelled.then(() => clearInterval(timer));
            },
          },
        ],
      },
    });
    expect((await ask()).text).toContain('did not answer within 1 s');
    expect(server.calls[0]!.meta).toHaveProperty('progressToken');
    await logged([{ outcome: 'unknown' }]);
  });
}
