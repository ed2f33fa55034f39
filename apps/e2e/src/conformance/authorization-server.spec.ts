import { freePort } from '@toolgate/testing';
import { sharedToolgate, type Toolgate } from '../harness';
import { newBrowser, openSignInScene, sharedIdentityProvider } from '../mcp/sign-in/sign-in.fixture';
import { runSuite } from './run-suite.fixture';

const shared = sharedIdentityProvider();
let toolgate: Toolgate;
beforeAll(async () => void (toolgate = await sharedToolgate()), 120_000);

it("passes the official suite's scenarios for an authorization server", async () => {
  const { issuer, clientId, url } = await openSignInScene(toolgate, shared.idp);
  const options = ['--url', issuer, '--client-id', clientId, '--resource', url, '--port', String(await freePort())];
  let printed!: (url: string) => void;
  const asked = new Promise<string>((resolve) => (printed = resolve));
  // The suite prints a URL for a person to open, and waits for the browser to come back.
  const suite = runSuite(['authorization', ...options], {}, (output) => {
    const found = /^(http\S+)\n[^]*Callback server started/m.exec(output);
    if (found) printed(found[1]!);
  });
  const first = await Promise.race([asked, suite]);
  if (typeof first === 'string') await (await fetch(await newBrowser().allow(first, shared.idp))).text();

  const { passed, output } = await suite;
  expect(output).toMatch(/✓ authorization-server-metadata-endpoint: 2 passed, 0 failed/);
  expect(output).toMatch(/✓ authorization-code-grant: 1 passed, 0 failed/);
  expect(passed).toBe(true);
}, 120_000);
