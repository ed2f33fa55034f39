import { describeWithServices, freePort, startModel } from '@toolgate/testing';
import { startCluster, type Toolgate } from '../harness';
import { stopping } from '../harness/scene';
import { openHeldCalls } from './held-calls.fixture';

const prompt = { model: 'any', prompt: 'Hello' };

export function describeServing(toolgate: Toolgate): void {
  describe('the console as the policy app serves it', () => {
    const get = (path: string) => fetch(`${toolgate.admin.url}${path}`);

    it('gives the page at any of its addresses, under a strict policy with a new nonce each time', async () => {
      const nonces = new Set();
      for (const path of ['/', '/console', '/console/t/default/audit?user=ada']) {
        const response = await get(path);
        const policy = response.headers.get('content-security-policy')!;
        expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*connect-src 'self';.*frame-ancestors 'none'/);
        expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
        const nonce = /'nonce-(.+?)'/.exec(policy)![1];
        expect(await response.text()).toContain(`nonce="${nonce}"`);
        nonces.add(nonce);
      }
      expect(nonces.size).toBe(3);
    });

    it('gives its own files and no others', async () => {
      for (const path of ['/console', '/console/', '/console/t/default/audit/?user=a/b']) {
        const script = new URL(/src="(.+?)"/.exec(await (await get(path)).text())![1]!, `http://proxy.test/any${path}`);
        expect(script.pathname).toMatch(/^\/any\/console\/assets\//);
        expect((await get(script.pathname.slice(4))).headers.get('content-type')).toMatch(/^text\/javascript/);
      }
      for (const name of ['missing.js', '..%2F..%2Ftoolgate.js', '__proto__']) {
        expect((await get(`/console/assets/${name}`)).status).toBe(404);
      }
    });

    it("forwards a prompt only for an operator with one of the tenant's keys", async () => {
      const { admin } = toolgate;
      const model = stopping(await startModel({ script: [{ text: 'Hi.' }] }));
      const [tenant, other] = [
        await admin.createTenant({ modelUrl: model.url }),
        await admin.createTenant({ modelUrl: model.url }),
      ];
      const operator = await admin.createMember('operator', tenant.name, 'operator');
      const auditor = await admin.createMember('auditor', tenant.name, 'auditor');
      const send = (body: object, member = operator) =>
        member.request('POST', `${tenant.path}/playground`, { ...prompt, key: tenant.key, ...body });

      expect((await send({}, auditor)).status).toBe(403);
      expect((await send({ key: other.key })).body.error).toMatchObject({ param: 'key' });
      expect((await send({ url: model.url })).body.error).toMatchObject({ param: 'url' });
      expect((await send({ run_id: 'a\r\nb: c' })).body.error).toMatchObject({ param: 'run_id' });
      expect(model.requests).toHaveLength(0);
      expect((await send({})).body).toMatchObject({
        status: 'completed',
        text: 'Hi.',
        run_id: expect.stringMatching(/^run_/),
      });
      expect(toolgate.logs()).not.toContain(tenant.key);
    });

    it('lets a ticket stand for a key, for its own run and member, until that key is revoked', async () => {
      const { admin } = toolgate;
      const { tenant, member, decide, server } = await openHeldCalls(toolgate);
      const [pat, sam] = [await member('pat', 'operator'), await member('sam', 'operator')];
      const send = async (body: object, as = pat) =>
        (
          await as.request('POST', `${tenant.path}/playground`, {
            ...prompt,
            prompt: '2000',
            sources: ['depot'],
            ...body,
          })
        ).body;
      const { run_id, ticket } = await send({ key: tenant.key });
      await decide(true);
      for (const refused of [send({ ticket }), send({ ticket, run_id: 'run_other' }), send({ ticket, run_id }, sam)]) {
        expect((await refused).error).toMatchObject({ param: 'key' });
      }

      await admin.delete(`${tenant.path}/keys/${tenant.keyId}`);
      const keyNamed = async (name: string) => (await admin.post(`${tenant.path}/keys`, { name })).key;
      expect((await send({ ticket, run_id, key: await keyNamed('other') })).error.message).toContain("named 'app'");
      expect(server.calls).toEqual([]);
      expect(await send({ ticket, run_id, key: await keyNamed('app') })).toMatchObject({ text: 'book ok' });
    });

    it("does not pass the gateway's 401 off as the member's own", async () => {
      const { path, key, keyId } = await toolgate.admin.createTenant();
      await toolgate.admin.patch(`${path}/keys/${keyId}`, { expires_at: '2001-01-01T00:00:00Z' });
      const { status, body } = await toolgate.admin.request('POST', `${path}/playground`, { ...prompt, key });
      expect([status, body.error.message]).toEqual([424, expect.stringContaining('The gateway answered 401')]);
    });
  });

  describeWithServices('the playground of a separate policy app', () => {
    it('names the setting to mend when no gateway answers', async () => {
      const cluster = await startCluster({
        gateways: 0,
        env: { TOOLGATE_GATEWAY_URL: `http://127.0.0.1:${await freePort()}` },
      });
      try {
        const { path, key } = await cluster.admin.createTenant();
        const { status, body } = await cluster.admin.request('POST', `${path}/playground`, { ...prompt, key });
        expect([status, body.error.message]).toEqual([424, expect.stringContaining('TOOLGATE_GATEWAY_URL')]);
      } finally {
        await cluster.stop();
      }
    }, 120_000);
  });
}
