import type { McpScript } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, openScene, type SceneSetup } from '../harness/scene';
import { allow, newBrowser, startAccounts, type Accounts } from './accounts.fixture';

interface StageSetup extends Omit<SceneSetup, 'server'> {
  oauth?: (accounts: Accounts) => object;
  server?: McpScript;
}

export const says = (content: string) => [{ role: 'user', content }];

/** A scene whose source `depot` takes each user's own account. The model calls `peek` as whoever the prompt names. */
export async function openStage(toolgate: Toolgate, { oauth, server, source, ...setup }: StageSetup = {}) {
  const accounts = await startAccounts(server);
  const scene = await openScene(toolgate, {
    script: ({ round, results, body }) =>
      round === 0
        ? calling('depot__peek', { as: /I am (\w+)/.exec(JSON.stringify(body))?.[1] ?? '' })
        : { text: results.join() },
    source: { url: accounts.source.url, oauth: oauth?.(accounts) ?? { per_user: true }, ...source },
    ...setup,
  });
  const { tenant } = scene;
  const { url } = toolgate.gateways[0];

  /** A request under `/v1/connections`. */
  async function api(method: string, path = '', body?: object, key = tenant.key) {
    const headers = { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await fetch(`${url}/v1/connections${path}`, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, body: (await response.json()) as any };
  }

  /** Opens a link that needs no sign-in, consents, and gives the confirmation that the last page shows. */
  async function consentTo(link: string, account: string): Promise<string> {
    const open = newBrowser();
    const { page } = await open(await allow((await open(link)).location, account));
    return /confirm_\w+/.exec(page)?.[0] ?? Promise.reject(new Error(page));
  }

  return {
    ...scene,
    accounts,
    url,
    api,
    consentTo,
    linkFor: async (question: object) => (await scene.refusal({ ...question })).error.connect_url as string,
    /** Connects a user whom the app asserts. */
    async connect(user: string, account = user) {
      const { body: link } = await api('POST', '', { source: 'depot', user });
      const confirmation = await consentTo(link.connect_url, account);
      const { status, body } = await api('POST', '/confirm', { user, confirmation });
      expect([status, body]).toMatchObject([200, { status: 'connected', user }]);
      return body;
    },
  };
}
