import { startIdentityProvider } from '@toolgate/testing';
import { stopping } from '../harness/scene';
import type { Shell } from './shell.fixture';

/** The only cases that set up single sign-on on the shared Toolgate. */
export function describeSignIn(shell: Shell): void {
  it('sets up single sign-on from a file, lists and revokes a session, and turns it off', async () => {
    const { url } = shell.toolgate.admin;
    const idp = stopping(await startIdentityProvider({ users: { ann: { groups: ['007'] } } }));
    const { client_id, client_secret } = await idp.addClient(`${url}/auth/v1/callback`);
    const head = `issuer: ${idp.issuer}\nclient_id: ${client_id}\nclient_secret: \${SECRET}\ngrants:\n`;
    const file = shell.write('sign-in.yaml', `${head}  - { group: 007, tenant: "*", role: auditor }\n`);
    const bad = shell.write('bad.yaml', `${head}  - { group: a, tenant: default, role: boss }\n`);
    const env = { SECRET: client_secret };

    expect((await shell.run(['sign-in', 'apply', file])).stderr).toMatch(/line 3: client_secret: .*SECRET is not set/);
    expect((await shell.run(['sign-in', 'apply', bad], env)).stderr).toMatch(/line 5: grants\[0\]\.role/);
    expect(await shell.output(['sign-in', 'apply', file], env)).toContain(`${url}/auth/v1/callback`);
    const shown = await shell.output(['sign-in', 'show']);
    expect(shown).not.toContain(client_secret);
    await shell.output(['sign-in', 'apply', shell.write('shown.yaml', shown)]);

    const login = await fetch(`${url}/auth/v1/login`, { redirect: 'manual' });
    const headers = { cookie: login.headers.getSetCookie()[0]!.split(';')[0]! };
    await fetch(await idp.signIn(login.headers.get('location')!, 'ann'), { headers, redirect: 'manual' });
    const list = await shell.output(['sign-in', 'sessions']);
    expect(list).toMatch(/^ID .*\nses_\w+ +sso_\w+ +ann@example\.com +auditor in \* /);
    await shell.output(['sign-in', 'revoke', /sso_\w+/.exec(list)![0]]);
    expect((await shell.run(['sign-in', 'sessions'])).stderr).toBe('Nobody is signed in.\n');

    await shell.output(['sign-in', 'off']);
    expect(await shell.run(['sign-in', 'show'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('not set up'),
    });
  });
}
