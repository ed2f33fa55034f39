import { once } from 'node:events';
import { request, type ClientRequest, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { DEPOT, gate, openScene, stopping, type Scene } from '../harness/scene';

const MIB = 2 ** 20;
const QUESTION = { model: 'scripted', messages: [{ role: 'user', content: 'Go on.' }], tools: [DEPOT] };

export default function (toolgate: Toolgate): void {
  /** A request whose body the test writes. With no length it is chunked. */
  function upload({ tenant }: Scene, length?: number, path = '/v1/chat/completions'): ClientRequest {
    const headers = {
      authorization: `Bearer ${tenant.key}`,
      'content-type': 'application/json',
      connection: 'keep-alive',
    };
    const sent = request(toolgate.gateways[0].url + path, {
      method: 'POST',
      agent: false,
      headers: length === undefined ? headers : { ...headers, 'content-length': length },
    });
    stopping({ stop: async () => sent.destroy() });
    sent.on('error', () => undefined).flushHeaders();
    return sent;
  }

  async function answerTo(sent: ClientRequest) {
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return { status: response.statusCode, headers: response.headers, body: (await json(response)) as any };
  }

  /** Declares 20 uploads of the largest size, and sends none of their bytes. Six fit in a tenant's share. */
  async function fill(scene: Scene, path?: string) {
    const uploads = Array.from({ length: 20 }, () => upload(scene, 32 * MIB, path));
    const refusals: Awaited<ReturnType<typeof answerTo>>[] = [];
    for (const each of uploads)
      answerTo(each).then(
        (answer) => refusals.push(answer),
        () => undefined,
      );
    await eventually(() => expect(refusals).toHaveLength(14));
    return { uploads, refusals };
  }

  const large = { messages: [{ role: 'user', content: 'x'.repeat(MIB) }] };

  test.each(['/v1/chat/completions', '/v1/responses', '/v1/messages', '/mcp'])(
    "uploads to %s past a tenant's share are refused unread",
    async (path) => {
      const { refusals } = await fill(await openScene(toolgate), path);
      for (const { status, headers, body } of refusals) {
        expect([status, headers['retry-after']]).toEqual([429, '1']);
        expect(body.error.message).toContain('TOOLGATE_MAX_OPEN_BODY_BYTES');
      }
    },
  );

  test('stalled uploads stop no other tenant and no small request, and free their share as they close', async () => {
    const [loud, quiet] = [await openScene(toolgate), await openScene(toolgate)];
    const { uploads } = await fill(loud);
    expect((await quiet.ask(large)).text).toBe('peek ok');
    expect((await loud.ask()).text).toBe('peek ok');
    expect(await loud.refusal(large)).toMatchObject({ status: 429, code: 'rate_limited' });
    expect((await answerTo(upload(loud, 33 * MIB))).status).toBe(413);
    for (const each of uploads) each.destroy();
    expect((await eventually(() => loud.ask(large))).text).toBe('peek ok');
  });

  test('a chunked body is counted as it arrives', async () => {
    const scene = await openScene(toolgate);
    await fill(scene);
    const [small, endless] = [upload(scene), upload(scene)];
    expect((await answerTo(small.end(JSON.stringify(QUESTION)))).body.choices[0].message.content).toBe('peek ok');
    endless.write(' '.repeat(MIB));
    expect(await answerTo(endless)).toMatchObject({ status: 429, headers: { 'retry-after': '1' } });
  });

  test('pipelined requests free their share when the connection closes', async () => {
    const scene = await openScene(toolgate, {
      script: ({ index }) => (index < 6 ? new Promise(() => undefined) : { text: 'Done' }),
    });
    const body = JSON.stringify({ ...QUESTION, tools: undefined });
    const head = (length: number) =>
      `POST /v1/chat/completions HTTP/1.1\r\nhost: x\r\nauthorization: Bearer ${scene.tenant.key}\r\n` +
      `content-type: application/json\r\ncontent-length: ${length}\r\n\r\n`;
    const sockets = Array.from({ length: 6 }, () =>
      connect(Number(new URL(toolgate.gateways[0].url).port), '127.0.0.1'),
    );
    for (const socket of sockets) socket.write(head(body.length) + body + head(32 * MIB));
    await eventually(() => expect(scene.model.requests).toHaveLength(6));
    expect((await scene.refusal(large)).status).toBe(429);
    for (const socket of sockets) socket.destroy();
    expect((await eventually(() => scene.ask(large))).text).toBe('Done');
  });

  test('a burst of ordinary requests is served whole, all of them at once', async () => {
    const all = gate();
    const scene = await openScene(toolgate, {
      script: ({ index }) => (index === 63 && all.open(), all.passed.then(() => ({ text: 'Done' }))),
    });
    const answers = await Promise.all(Array.from({ length: 64 }, (_, n) => scene.ask({ user: `user-${n}` })));
    expect(answers.map(({ text }) => text)).toEqual(Array(64).fill('Done'));
  });
}
