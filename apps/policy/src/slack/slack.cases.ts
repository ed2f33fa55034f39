import { SLACK_ACTIONS_PATH } from '@toolgate/contracts';
import { eventually, startMockSlack, type MockSlack, type SignedRequest, type SlackPost } from '@toolgate/testing';
import { invalid, refusal } from '../app/refusal.fixture';
import { describeOnBothDatabases, PAST } from '../runs/runs.fixture';
import { WebhookDispatcher } from '../webhooks/webhook-dispatcher';

const TWO_OF_FINANCE = { rules: [{ name: 'big', message: null, approvers: { group: 'finance', count: 2 } }] };

const textOf = ({ blocks }: SlackPost) => blocks.flatMap(({ text }) => text?.text ?? []).join('\n');
const buttonsOf = ({ blocks }: SlackPost) => blocks.at(-1)!.elements!.map(({ action_id }) => action_id);

export default function (): void {
  describeOnBothDatabases((app) => {
    let slack: MockSlack;
    beforeEach(async () => void (slack = await startMockSlack()));
    afterEach(async () => {
      await app().policy.admin('DELETE', app().path);
      await slack.stop();
    });

    const api = (method: string, path: string, body?: object) => app().policy.admin(method, app().path + path, body);
    const put = (fields = {}, name = 'desk') => api('PUT', `/slack-channels/${name}`, { ...slack.settings, ...fields });
    const memberId = async (name: string, groups: string[], role = 'approver', tenant = app().scope.tenant) =>
      (await app().policy.admin('POST', '/members', { name, groups, grants: [{ tenant, role }] })).body.id;
    const send = async (request: SignedRequest) =>
      (await fetch(app().policy.url + SLACK_ACTIONS_PATH, { method: 'POST', ...request })).status;
    /** Waits until nothing is owed, and skips the delays between attempts. */
    const drained = () =>
      eventually(async () => {
        const where = { tenant: app().scope.tenant };
        const { count } = await app().policy.database.webhookDelivery.updateMany({ where, data: { due_at: PAST } });
        app().policy.app.get(WebhookDispatcher).wake();
        expect(count).toBe(0);
      });
    const posted = async () => (await drained(), structuredClone(slack.messages.at(-1)!));
    const approval = async (id: string) => (await api('GET', `/approvals/${id}`)).body;

    it('lets two members of a group approve, and tells everyone else why they cannot', async () => {
      const users = {
        UBOB: await memberId('bob', ['finance']),
        UCY: await memberId('cy', ['finance']),
        UASKER: await memberId('ann', ['finance']),
        UOUTSIDER: await memberId('dee', ['sales']),
        UAUDITOR: await memberId('eve', ['finance'], 'auditor'),
        UELSEWHERE: await memberId('fay', ['finance'], 'approver', await app().policy.tenant()),
        UREMOVED: 'mem_gone',
        UAWAY: 'sso_0123',
      };
      await put({ users });
      const { id, call_id } = await app().hold(TWO_OF_FINANCE, { user: 'ann' });
      const message = await posted();
      expect(textOf(message)).toMatch(/^Waiting for approval: desk\/issue_refund\n.*needs 2 approvals from finance/s);
      const press = async (user: string, team?: string) =>
        expect(await send(slack.press(message, 'approve', user, { team }))).toBe(200);

      for (const user of [...Object.keys(users).slice(2), 'USTRANGER', 'constructor']) await press(user);
      await press('UCY', 'TOTHER');
      expect(await send(slack.press(message, 'open', 'UCY'))).toBe(200);
      expect((await approval(id)).votes).toEqual([]);
      await press('UBOB');
      await press('UBOB');
      expect(textOf(await posted())).toMatch(/needs 1 more approval from finance.*bob approved it/s);
      expect(Object.fromEntries(slack.ephemeral.map((note) => [note.user, textOf(note)]))).toEqual({
        UASKER: expect.stringContaining('made for you'),
        UOUTSIDER: expect.stringContaining('in no group'),
        UAUDITOR: expect.stringContaining('needs the role'),
        UELSEWHERE: expect.stringContaining('needs the role'),
        UREMOVED: expect.stringContaining('was removed'),
        UAWAY: expect.stringContaining('Sign in to the console'),
        USTRANGER: expect.stringContaining('USTRANGER is not linked'),
        constructor: expect.stringContaining('is not linked'),
        UCY: expect.stringContaining('workspace T1'),
        UBOB: expect.stringContaining('approved this call already'),
      });

      await press('UCY');
      const last = await posted();
      expect([slack.messages.length, buttonsOf(last)]).toEqual([1, ['open']]);
      expect(textOf(last)).toMatch(/^Approved: .*bob approved it\.\ncy approved it\.$/s);
      expect(last.blocks.at(-1)!.elements![0]!.url).toBe((await approval(id)).console_url);
      expect((await app().call(call_id)).events.slice(1)).toMatchObject([
        { decision: 'pending', approver: 'bob', approver_id: users.UBOB, slack_user: 'UBOB' },
        { decision: 'approved', approver: 'cy', approver_id: users.UCY, slack_user: 'UCY' },
      ]);
      expect(await app().commit(null, { spend: [id] })).toBe('committed');
    });

    it("counts only a press that has this channel's fresh signature", async () => {
      await put({ users: { UBOB: await memberId('bob', []) } });
      const { id } = await app().hold();
      const message = await posted();
      const press = (options = {}) => slack.press(message, 'reject', 'UBOB', options);
      const now = Math.floor(Date.now() / 1000);
      const unsigned = [
        press({ secret: 'another' }),
        press({ timestamp: now - 400 }),
        press({ timestamp: now + 3600 }),
        press({ timestamp: NaN }),
        { ...press(), body: slack.press(message, 'approve', 'UBOB').body },
        { ...press(), headers: {} },
        { ...press(), body: '' },
        { ...press(), body: 'payload={' },
      ];
      for (const request of unsigned) expect(await send(request)).toBe(401);
      await drained();
      expect([(await approval(id)).votes, slack.ephemeral]).toEqual([[], []]);
      expect(await send(press())).toBe(200);
      expect(await approval(id)).toMatchObject({ status: 'rejected', approver: 'bob' });
    });

    it('updates the message however the call ends, once Slack is back, and never with an older state', async () => {
      await put();
      let answer!: () => void;
      const answered = new Promise<void>((resolve) => (answer = resolve));
      const arrived = new Promise<void>((resolve) => (slack.intercept = () => (resolve(), answered)));
      const { id } = await app().hold();
      await arrived;
      await app().decide(id, false, 'No receipt');
      let failures = 2;
      slack.intercept = () => (failures-- > 0 ? 'ratelimited' : undefined);
      answer();
      expect(textOf(await posted())).toMatch(/^Rejected: .*admin rejected it: No receipt$/s);
      expect((await api('GET', '/slack-channels/desk/status')).body).toEqual({
        waiting: 0,
        delivered_at: expect.any(String),
        failures: 0,
        last_error: { time: expect.any(String), message: expect.stringContaining('ratelimited') },
      });

      const { run_id } = await app().open();
      await app().hold({ run_id });
      await app().store.withdraw({ scope: app().scope, run_id });
      expect(textOf(await posted())).toMatch(/^Expired: .*The run was withdrawn\.$/s);

      const late = await app().hold();
      await drained();
      // Not long ago, or the sweeper could delete it.
      const data = { expires_at: new Date(Date.now() - 1000) };
      await app().policy.database.approval.update({ where: { id: late.id }, data });
      await eventually(async () => expect(textOf(await posted())).toMatch(/^Expired: .*Nobody decided in time\.$/s));
      expect(slack.messages.map(buttonsOf)).toEqual([['open'], ['open'], ['open']]);
    });

    it('posts to the channels of the groups that a call needs, and offers no approval of what Slack refuses', async () => {
      await put({ channel_id: 'CFINANCE', groups: ['finance'] });
      await put({ channel_id: 'CLEGAL', groups: ['legal'] }, 'legal');
      slack.intercept = (_, body) => (textOf(body).includes('amount') ? 'msg_blocks_too_long' : undefined);
      await app().hold();
      await app().hold({ ...TWO_OF_FINANCE, audience: 'app' });
      await app().hold(TWO_OF_FINANCE);
      await drained();
      expect(slack.messages.map((message) => [message.channel, buttonsOf(message)])).toEqual([
        ['CFINANCE', ['reject', 'open']],
      ]);
    });

    it("is an admin's to change, keeps its secrets, and stays within the tenant's egress", async () => {
      const { policy, path, scope } = app();
      expect(refusal(await put({ signing_secret: undefined }))).toEqual(invalid('signing_secret'));
      expect(refusal(await put({ channel_id: '#finance' }))).toEqual(invalid('channel_id'));
      expect(refusal(await put({ users: { UBOB: 'bob' } }))).toEqual(invalid('users.UBOB'));
      await put();
      const moved = await api('PATCH', '/slack-channels/desk', { api_url: `${slack.settings.api_url}/v2` });
      expect(refusal(moved)).toEqual(invalid('bot_token'));

      const operator = await policy.member(scope.tenant, 'operator');
      const { body: document } = await operator('GET', `${path}/config`);
      expect((await operator('PUT', `${path}/config`, document)).body.changes).toEqual([]);
      document.slack_channels.desk.users = { UME: 'admin' };
      expect((await operator('PUT', `${path}/config`, document)).status).toBe(403);
      expect((await operator('PUT', `${path}/slack-channels/own`, slack.settings)).status).toBe(403);
      expect((await api('PUT', '/config', document)).body.changes).toMatchObject([{ kind: 'slack_channel' }]);

      const rows = await policy.database.slackChannel.findMany({ where: { tenant: scope.tenant } });
      const shown = JSON.stringify([rows, await api('GET', '/slack-channels'), await api('GET', '/changes')]);
      expect(shown).not.toMatch(new RegExp(`${slack.settings.bot_token}|${slack.settings.signing_secret}`));

      const test = async () => (await api('POST', '/slack-channels/desk/test')).body.problem;
      expect(await test()).toBeNull();
      await put({ bot_token: 'wrong' });
      expect(await test()).toBe('Slack answered invalid_auth.');
      await api('PATCH', '', { egress: [] });
      expect(await test()).toContain('egress');
      expect(slack.messages).toHaveLength(1);

      await app().hold();
      await api('DELETE', '');
      const where = { tenant: scope.tenant };
      const { slackChannel, slackMessage, webhookDelivery } = policy.database;
      const left = [slackChannel.count({ where }), slackMessage.count({ where }), webhookDelivery.count({ where })];
      expect(await Promise.all(left)).toEqual([0, 0, 0]);
    });
  });
}
