import { readFileSync } from 'node:fs';
import { eventually, startMockSlack, startSinkReceiver } from '@toolgate/testing';
import { calling, openScene, stopping, thenEcho } from '../harness/scene';
import { axeFindings, keyboardFindings, onPhone } from './accessibility.fixture';
import type { Rig } from './browser.fixture';
import { Sweep } from './sweep.fixture';

/** The routes that are not in the menu, such as `/audit/runs/:id`. */
function routesBelowSections(): string[] {
  const source = readFileSync('apps/console/src/router.tsx', 'utf8');
  const routes = source.matchAll(/routeIn\(sectionNamed\('(.+?)'\), '(.+?)'/g);
  return Array.from(routes, ([, section, below]) => `/${section!.toLowerCase()}${below}`);
}

/** Links of one kind lead to the same screen with other data. */
const kindOf = (link: string) => link.replace(/\b[a-z]+_\w{22}\b/g, ':id').replace(/\?(?!call=).*/, '');

export function describeEveryScreen(rig: Rig): void {
  /** A tenant with one of everything. */
  async function fullTenant() {
    const { admin } = rig.toolgate;
    const limit = { sum: 'args.amount', per: 'user', window_seconds: 86_400, max: 500 };
    const { tenant, server, ask, logged } = await openScene(rig.toolgate, {
      server: {
        tools: [
          { name: 'peek', description: 'Looks at a booking.' },
          { name: 'book', description: 'Books a delivery.' },
        ],
        resources: [{ uri: 'depot://hours', name: 'Opening hours', text: '9 to 5' }],
      },
      rules: [{ name: 'daily-cap', tools: ['depot/book'], effect: 'approve', limit, approvers: { count: 2 } }],
      script: thenEcho(calling('depot__peek', { id: 7 }), calling('depot__book', { amount: 900 })),
    });
    const [receiver, slack] = [stopping(await startSinkReceiver()), stopping(await startMockSlack())];
    receiver.answer = ({ path }) => ({ status: path === '/hook' ? 500 : 200 });
    const resources = {
      'sources/crm': { url: `${receiver.url}/mcp`, oauth: { grant_type: 'authorization_code', per_user: true } },
      'issuers/company': { issuer: receiver.url, audience: tenant.name },
      'prices/own': { models: ['scripted'], input: 1000, output: 5000 },
      'budgets/monthly': { max_usd: 50 },
      'webhooks/on-call': { url: `${receiver.url}/hook`, secret: `whsec_${'a'.repeat(44)}` },
      'sinks/siem': { kind: 'http', url: receiver.url },
      'slack-channels/finance': slack.settings,
    };
    for (const [path, body] of Object.entries(resources)) await admin.put(`${tenant.path}/${path}`, body);
    await admin.createMember('Sam Approver', tenant.name, 'approver', ['finance']);
    await admin.patch(`${tenant.path}/sources/depot`, { pin: true });
    // A gateway that knows a newer key knows the rest too.
    const { key } = await admin.post(`${tenant.path}/keys`, { name: 'app' });
    const [{ id }] = (await ask({ key, user: 'ada' })).toolgate.approvals;
    await logged([{ outcome: 'ok' }, { decision: 'pending' }]);
    await eventually(async () => expect((await admin.get(`${tenant.path}/usage`)).data).toHaveLength(1));
    server.setTools([
      { name: 'peek', description: 'Looks at any booking.' },
      { name: 'book', description: 'Books a delivery.' },
    ]);
    await admin.get(`${tenant.path}/sources/depot/tools`);
    return { name: tenant.name, approvalLink: (await admin.get(`${tenant.path}/approvals/${id}`)).console_url };
  }

  it('passes axe in both themes, fits a phone, and works by keyboard alone', async () => {
    const { admin } = rig.toolgate;
    const [full, empty] = [await fullTenant(), await admin.createTenant()];
    const home = `${admin.url}/console/t/${full.name}`;
    const { page } = await rig.visit(`${home}/overview`, null);
    const sweep = new Sweep(page);
    const menu = page.locator('nav a');

    await page.getByLabel('Member token').waitFor();
    await sweep.check('Sign in');
    await page.getByLabel('Member token').focus();
    await page.keyboard.insertText(admin.token);
    await page.keyboard.press('Enter');
    await menu.first().waitFor();

    // The sweep presses every button, so nothing but reads may leave the page.
    await page.evaluate(() => {
      const send = fetch;
      window.fetch = (url, init) => (init?.method === 'GET' ? send(url, init) : Promise.reject(new Error('Offline')));
    });

    const sections = await menu.evaluateAll((links) => links.map((link) => (link as HTMLAnchorElement).href));
    const nameOf = (link: string) => kindOf(link).replace(/.*\/console\/(t\/[^/]+\/)?/, '');
    for (const [index, link] of sections.entries()) {
      await sweep.follow(menu.nth(index));
      await sweep.explore(nameOf(link));
    }
    sweep.note('The menus', await axeFindings(page, true));
    for (const part of ['#root header', '#root nav']) sweep.note(part, await keyboardFindings(page, part));
    await onPhone(page, async () => {
      await page.locator('nav[inert]').waitFor({ state: 'attached' });
      await page.getByLabel('Menu').press('Enter');
      await page.locator('main[inert]').waitFor({ state: 'attached' });
      await sweep.follow(menu.first());
      await page.locator('main:focus').waitFor();
    });

    const seen = new Set(sections);
    for (const link of sweep.links.add(full.approvalLink)) {
      if (!link.startsWith(home) || seen.has(kindOf(link))) continue;
      seen.add(kindOf(link));
      await sweep.open(link);
      await sweep.explore(nameOf(link));
    }

    await sweep.open(`/console/t/${empty.name}/overview`);
    await sweep.explore('Get started');

    expect(sweep.findings).toEqual([]);
    const patterns = routesBelowSections().map((route) => expect.stringMatching(`${route.replace(/:\w+/g, '[^/]+')}$`));
    expect(patterns.length).toBeGreaterThan(0);
    expect([...seen]).toEqual(expect.arrayContaining(patterns));
    expect(sweep.names).toEqual(
      expect.arrayContaining([
        'keys > Revoke',
        'rules > A daily cap',
        'sources/crm > Connections',
        'audit > Erasure > Erase',
        'Leaving a draft',
      ]),
    );
  }, 600_000);
}
