import type { Locator, Page } from 'playwright-core';
import type { Toolgate } from '../harness';
import { calling, openScene, type SceneSetup } from '../harness/scene';

/** A tenant whose model books the amount that the prompt names, and whose rule holds any above 1000. */
export async function openHeldCalls(toolgate: Toolgate, setup: SceneSetup = {}) {
  const scene = await openScene(toolgate, {
    rules: [{ name: 'big', tools: ['depot/book'], when: 'args.amount > 1000', effect: 'approve' }],
    script: ({ round, body, results }: any) =>
      round === 0 ? calling('depot__book', { amount: Number(body.messages[0].content) }) : { text: results.join() },
    ...setup,
  });
  const { tenant, ask } = scene;
  const { admin, gateways } = toolgate;

  async function hold(amount: number, user = 'ada') {
    const question = { user, messages: [{ role: 'user', content: String(amount) }] };
    const { run_id, approvals } = (await ask(question)).toolgate;
    const { id } = approvals[0];
    const headers = { authorization: `Bearer ${tenant.key}` };
    return {
      id,
      run_id,
      vote: (approve: boolean, reason: string, as = admin) =>
        as.post(`${tenant.path}/approvals/${id}/decision`, { approve, reason }),
      resume: () => ask({ ...question, headers: { 'x-toolgate-run': run_id } }),
      /** Withdraws the run, which is the one way to an expiry that takes no time. */
      expire: () => fetch(`${gateways[0].url}/v1/runs/${run_id}`, { method: 'DELETE', headers }),
    };
  }
  const member = (name: string, role = 'approver') => admin.createMember(`${name}-${tenant.name}`, tenant.name, role);
  return { ...scene, hold, member, home: `/console/t/${tenant.name}` };
}

export const cardOf = (page: Page, amount: number): Locator =>
  page.getByRole('article').filter({ hasText: `"amount": ${amount}` });

export const buttonIn = (within: Locator | Page, name: string): Locator =>
  within.getByRole('button', { name, exact: true });

/** Makes live views poll now. */
export const poll = (page: Page): Promise<unknown> =>
  page.evaluate("window.dispatchEvent(new Event('visibilitychange'))");

/** Matches a time as the console shows it. */
export const TIME = String.raw`\w{3} \d+, \d\d:\d\d:\d\d`;
