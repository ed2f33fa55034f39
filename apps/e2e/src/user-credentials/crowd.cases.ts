import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import type { Question } from '../harness/scene';
import { openExchange } from './exchanges.cases';
import { openStage, says } from './stage.fixture';

const USERS = Array.from({ length: 50 }, (_, n) => `user${n}`);
const WAVES = 2;

export function describeCrowd(toolgate: Toolgate): void {
  /** In each wave every access token has just ended, and every user asks both gateways at once. */
  async function crowd(
    { ask, accounts }: Awaited<ReturnType<typeof openStage>>,
    as: (user: string) => Promise<Question>,
  ) {
    for (let wave = 0; wave < WAVES; wave++) {
      accounts.expireAccessTokens();
      await Promise.all(
        USERS.flatMap((user) =>
          toolgate.gateways.map(async (gateway, at) => {
            const { text } = await ask({
              ...(await as(user)),
              gateway,
              messages: says(`I am ${user} (${wave}, ${at})`),
            });
            expect(text).toBe(`data of ${user}`);
          }),
        ),
      );
    }
    expect(accounts.ledger.filter(({ as, account }) => as !== account)).toEqual([]);
    expect(accounts.ledger).toHaveLength(USERS.length * 2 * WAVES);
  }

  it("makes every call under its own user's connection, and spends each refresh token once", async () => {
    const stage = await openStage(toolgate, { server: { sessions: true }, source: { session: 'shared' } });
    const { accounts, refusal, tenant } = stage;
    const [first] = await Promise.all(USERS.map((user) => stage.connect(user)));
    await crowd(stage, async (user) => ({ user }));

    expect(accounts.reused).toEqual([]);
    expect(accounts.tokenRequests.filter((form) => form.refresh_token)).toHaveLength(USERS.length * WAVES);
    const owners = new Map(accounts.ledger.map(({ session, account }) => [session, account]));
    expect(accounts.ledger.filter(({ session, account }) => owners.get(session) !== account)).toEqual([]);

    await toolgate.admin.delete(`${tenant.path}/connections/${first.id}`);
    for (const gateway of toolgate.gateways) {
      await eventually(async () =>
        expect((await refusal({ user: first.user, gateway })).error.connect_url).toContain(gateway.url),
      );
    }
  }, 120_000);

  it("makes every call under the token that its own user's was exchanged for, while those change too", async () => {
    const stage = await openExchange(toolgate);
    await crowd(stage, async (sub) => ({ key: await stage.issuer.sign({ sub }) }));
  }, 120_000);
}
