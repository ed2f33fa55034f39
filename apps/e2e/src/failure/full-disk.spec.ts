import { eventually } from '@toolgate/testing';
import { runProgram, startEmbedded } from '../harness';
import { openScene, stopping } from '../harness/scene';

const onLinux = process.platform === 'linux' ? it : it.skip;

onLinux(
  'an embedded Toolgate with no room sends no call, says "disk full", and recovers with nothing lost',
  async () => {
    const toolgate = stopping(await startEmbedded());
    const { ask, refusal, logged, server } = await openScene(toolgate);
    const planes = [...toolgate.gateways, ...toolgate.policies];
    const readiness = () =>
      Promise.all(
        planes.map(({ url }) => fetch(`${url}/readyz`).then(async (reply) => `${reply.status} ${await reply.text()}`)),
      );
    // A limit on the size of this one process's files stands in for the disk.
    const limitFiles = async (bytes: string) => {
      const pid = String(toolgate.gateways[0].process.pid);
      expect(await runProgram(['prlimit', '--pid', pid, `--fsize=${bytes}:`])).toMatchObject({ code: 0 });
    };
    await ask();

    await limitFiles('1024');
    expect(await refusal()).toMatchObject({ status: 503 });
    expect(await readiness()).toEqual(planes.map(() => expect.stringMatching(/^503 .*disk full/)));
    await eventually(() => expect(toolgate.logs()).toContain('disk full'));
    expect(server.calls).toHaveLength(1);

    await limitFiles('unlimited');
    await eventually(async () => expect(await readiness()).toEqual(planes.map(() => '200 {"status":"ok"}')), {
      timeoutMs: 60_000,
    });
    await ask();
    await logged([{ outcome: 'ok' }, { outcome: 'ok' }]);
    expect(await toolgate.admin.get('/restores/latest')).toEqual({ restore: null });
  },
  180_000,
);
