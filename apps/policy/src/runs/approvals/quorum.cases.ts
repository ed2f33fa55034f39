import { approvalSchema, type Approvers } from '@toolgate/contracts';
import type { AdminFetch } from '../../app/policy.fixture';
import { describeOnBothDatabases, times } from '../runs.fixture';

const rule = (name: string, approvers?: Approvers) => ({ name, message: null, approvers });
const TWO_OF_FINANCE = [rule('big', { group: 'finance', count: 2 })];

export default function (): void {
  describeOnBothDatabases((app) => {
    const approver = (name: string, ...groups: string[]) =>
      app().policy.member(app().scope.tenant, 'approver', name, groups);
    const vote = (as: AdminFetch, id: string, approve = true, reason?: string) =>
      as('POST', `${app().path}/approvals/${id}/decision`, { approve, reason });
    const statusOf = async (...args: Parameters<typeof vote>) => {
      const { status, body } = await vote(...args);
      return status === 200 ? body.status : status;
    };
    const get = async (path: string) => (await app().policy.admin('GET', app().path + path)).body;

    it('needs two different people of the group, none of them the asker, and logs each vote', async () => {
      const { id, call_id } = await app().hold({ rules: TWO_OF_FINANCE }, { user: 'ann' });
      const [ann, bob, cy] = [
        await approver('Ann', 'finance'),
        await approver('bob', 'finance', 'choir'),
        await approver('cy', 'finance'),
      ];
      const refused = [ann, await approver('dee', 'Finance', 'legal'), app().policy.admin];
      for (const member of refused) expect(await statusOf(member, id)).toBe(403);

      const { body } = await vote(bob, id, true, 'Receipt seen');
      expect(approvalSchema.parse(body)).toMatchObject({
        status: 'pending',
        approver: null,
        required: [{ rule: 'big', group: 'finance', count: 2, missing: 1 }],
        votes: [{ approver: 'bob', approve: true, reason: 'Receipt seen', groups: ['finance'] }],
        console_url: `${app().policy.url}/console/t/${app().scope.tenant}/approvals/${id}`,
      });
      expect(await statusOf(bob, id)).toBe(409);
      expect((await app().policy.admin('DELETE', `/members/${body.votes[0].approver_id}`)).status).toBe(204);
      expect(await statusOf(await approver(' BOB', 'finance'), id)).toBe(409);
      expect(await app().commit(null, { spend: [id] })).toBe('spent');
      expect(await app().call(call_id)).toMatchObject({ decision: 'pending', approver: null, votes: body.votes });

      const { votes, ...approved } = (await vote(cy, id)).body;
      expect(approved).toMatchObject({ status: 'approved', approver: 'cy', required: [{ missing: 0 }] });
      const record = await app().call(call_id);
      expect(record).toMatchObject({ decision: 'approved', approver: 'cy', votes });
      expect(record.events.slice(1)).toMatchObject([
        { type: 'approval', decision: 'pending', approver: 'bob', groups: ['finance'] },
        { type: 'approval', decision: 'approved', approver: 'cy' },
      ]);
      for (const filter of ['approver=bob', `approver_id=${votes[0].approver_id}`, 'approver=cy']) {
        expect((await get(`/calls?${filter}`)).data).toMatchObject([{ id: call_id }]);
      }
      expect(await app().commit(null, { spend: [id] })).toBe('committed');
    });

    it('satisfies each rule on its own', async () => {
      const { id } = await app().hold({
        rules: [...TWO_OF_FINANCE, rule('new', { group: 'legal', count: 1 }), rule('any')],
      });
      const missingAfter = async (name: string, ...groups: string[]) => {
        const { status, required } = (await vote(await approver(name, ...groups), id)).body;
        return [status, ...required.map(({ missing }: any) => missing)];
      };
      expect(await missingAfter('dee')).toEqual(['pending', 2, 1, 0]);
      expect(await missingAfter('bob', 'finance')).toEqual(['pending', 1, 1, 0]);
      expect(await missingAfter('cy', 'finance', 'legal')).toEqual(['approved', 0, 0, 0]);
    });

    it('ends at one rejection: of the group, a voter, the asker or an admin, and not of an outsider', async () => {
      const [bob, outsider] = [await approver('bob', 'finance'), await approver('dee')];
      const cy = await approver('cy', 'finance');
      for (const rejecter of [cy, bob, await approver('ann'), app().policy.admin]) {
        const { id } = await app().hold({ rules: TWO_OF_FINANCE }, { user: 'ann' });
        const answers = [
          await statusOf(bob, id),
          await statusOf(outsider, id, false),
          await statusOf(rejecter, id, false, 'No'),
        ];
        expect([...answers, await statusOf(cy, id)]).toEqual(['pending', 403, 'rejected', 409]);
        expect(await app().approval(id)).toMatchObject({ status: 'rejected', reason: 'No' });
      }
    });

    it('loses no vote that comes at the same time as another, and counts none twice', async () => {
      const { id, call_id } = await app().hold({ rules: [rule('big', { group: null, count: 3 })] });
      const members = await times(4, (index) => approver(`m${index}`));
      const answers = await times(12, (index) => statusOf(members[index % 4]!, id));
      expect(answers.filter((answer) => answer !== 409).sort()).toEqual(['approved', 'pending', 'pending']);
      expect(new Set((await app().call(call_id)).votes.map(({ approver }: any) => approver)).size).toBe(3);
    });

    it("knows the asker by the names in their token, and shares no approval across a rule's requirements", async () => {
      const verified = { user: '00u1', user_verified: true, claims: '{"sub":"00u1","email":"Ann@example.com"}' };
      const { id } = await app().hold({ digest: 'same', rules: [rule('big')] }, verified);
      expect(await statusOf(await approver('ann@example.com'), id)).toBe(403);
      expect(await statusOf(await approver('bob'), id)).toBe('approved');
      expect((await app().hold({ digest: 'same', rules: TWO_OF_FINANCE }, verified)).status).toBe('pending');
    });

    it('warns of a rule that too few members can satisfy', async () => {
      const rules = [{ name: 'big', tools: ['*'], effect: 'approve', approvers: { group: 'treasury', count: 2 } }];
      const warnings = async (path: string) =>
        (await app().policy.admin('PUT', app().path + path, { rules })).body.warnings?.join() ?? '';
      await approver('bob', 'treasury');
      await app().policy.member(app().scope.tenant, 'auditor', 'eve', ['treasury']);
      const stored = async () => (await get('/rules/warnings')).warnings.join();
      for (const text of [await warnings('/rules'), await warnings('/config'), await stored()]) {
        expect(text).toContain("'big' needs 2 approvals from treasury, and only 1 member");
      }
      await approver('cy', 'treasury');
      expect(await stored()).not.toContain('treasury');
    });

    it('shows the decision of an earlier release as its one vote', async () => {
      const { id } = await app().hold();
      await app().decide(id, true, 'Fine');
      await app().policy.database.approval.update({ where: { id }, data: { votes: null } });
      expect(await get(`/approvals/${id}`)).toMatchObject({
        required: [{ count: 1, missing: 0 }],
        votes: [{ approver: 'admin', approve: true, reason: 'Fine' }],
      });
    });
  });
}
