import { once } from 'node:events';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { jest } from '@jest/globals';
import type { ProxySettings } from '@toolgate/contracts';
import { cleanUpAfterEach, freePort, type OutboundProxy, startOutboundProxy } from '@toolgate/testing';
import { type Allowance, Egress, Proxies } from '..';
import { pem, trustCertificate } from '../certificate.fixture';
import { destinationOf } from '../destination';
import { connectionIsFree, failureOf, startOrigin } from '../origin.fixture';

const PROXY_ADDRESS = '10.9.9.9';
const cleanUp = cleanUpAfterEach();
let proxy: OutboundProxy;
let origin: Awaited<ReturnType<typeof startOrigin>>;
let names: Record<string, string[] | 'silent'>;
let lookedUp: string[];
let dialled: string[];
let unresolved: string[];

beforeEach(async () => {
  [proxy, origin] = await Promise.all([startOutboundProxy(), startOrigin()]);
  cleanUp(() => Promise.all([proxy.stop(), origin.stop()]));
  names = { 'proxy.test': [PROXY_ADDRESS], 'a.test': ['11.0.0.1'], localhost: ['127.0.0.1'] };
  [lookedUp, dialled, unresolved] = [[], [], []];
});
afterEach(() => jest.restoreAllMocks());

const proxyUrl = (userInfo = '') => `http://${userInfo}proxy.test:${proxy.port}`;
const targets = () => proxy.asked.map(({ target }) => target);
const proxiesOf = (settings: Partial<ProxySettings>) =>
  new Proxies({ TOOLGATE_PROXY_DNS: 'auto', ...settings }, (host) => unresolved.push(host));

/** Gives a GET. Names come from `names`, and whatever the address, a dial ends on loopback. */
function open(settings: Partial<ProxySettings> = { TOOLGATE_PROXY_URL: proxyUrl() }) {
  const egress = new Egress({
    proxies: proxiesOf(settings),
    async resolve(host) {
      lookedUp.push(host);
      const found = names[host];
      if (found === 'silent') return new Promise(() => {});
      return found ?? Promise.reject(Object.assign(new Error(), { code: 'ENOTFOUND' }));
    },
    dial: (address, port) => (dialled.push(address), connect(port, '127.0.0.1')),
  });
  cleanUp(() => egress.close());
  return async (url: string, entries = ['*.test'], more: Partial<Allowance> = {}) => {
    const request = { url, method: 'GET', headers: {}, timeoutMs: null, maxBytes: 100 };
    return (await egress.request({ entries, setting: 'egress', ...more }, request)).text();
  };
}

async function startTlsOrigin(): Promise<number> {
  const server = createServer({ key: pem, cert: pem }, ({ socket }, response) =>
    response.end((socket as TLSSocket).servername),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

describe('a tunnel', () => {
  it('leads to the checked address, is reused, and shows its credentials to the proxy alone', async () => {
    const get = open({ TOOLGATE_PROXY_URL: proxyUrl('corp%5Cann:p%2Fss@w:rd@') });
    expect(await get(`http://a.test:${origin.port}/one`)).toBe('ok');
    await connectionIsFree();
    await get(`http://a.test:${origin.port}/two`);
    expect(proxy.asked).toEqual([{ target: `11.0.0.1:${origin.port}`, credentials: 'corp\\ann:p/ss@w:rd' }]);
    expect(dialled).toEqual([PROXY_ADDRESS]);
    expect(origin.requests.map(({ url, headers }) => [url, headers])).toEqual(
      ['/one', '/two'].map((url) => [
        url,
        { host: `a.test:${origin.port}`, connection: 'keep-alive', 'user-agent': 'toolgate' },
      ]),
    );
  });

  it("checks the target's certificate by its name, also inside TLS to the proxy", async () => {
    const [port, tlsProxy] = await Promise.all([startTlsOrigin(), startOutboundProxy(pem)]);
    cleanUp(tlsProxy.stop);
    const overTls = open({ HTTPS_PROXY: `https://a.test:${tlsProxy.port}` });
    expect((await failureOf(overTls(`https://a.test:${port}`))).message).toMatch(
      `with the proxy a.test:${tlsProxy.port} failed (DEPTH_ZERO_SELF_SIGNED_CERT). Name a private certificate`,
    );
    trustCertificate();
    expect([await open()(`https://a.test:${port}`), await overTls(`https://a.test:${port}`)]).toEqual([
      'a.test',
      'a.test',
    ]);
    expect(await failureOf(open()(`https://b.test:${port}`))).toMatchObject({
      kind: 'tls',
      message: expect.stringMatching(/b\.test:\d+ through the proxy proxy\.test:\d+ failed .*ALTNAME/),
    });
  });

  it('tries the next permitted address when the proxy cannot reach one', async () => {
    names['a.test'] = ['2a00::1', '10.0.0.1', '11.0.0.2'];
    proxy.refuse = (target) => (target.startsWith('[') ? 502 : undefined);
    expect(await open()(`http://a.test:${origin.port}`, ['2a00::/16', '11.0.0.0/8'])).toBe('ok');
    expect(targets()).toEqual([`[2a00::1]:${origin.port}`, `11.0.0.2:${origin.port}`]);
  });

  it.each(['10.0.0.1', '127.0.0.1', '169.254.0.1'])('is not asked for when the guard refuses %s', async (address) => {
    names['a.test'] = [address];
    for (const host of ['a.test', address]) {
      expect((await failureOf(open()(`https://${host}`, ['public']))).kind).toBe('denied');
    }
    expect([dialled, unresolved]).toEqual([[], []]);
  });
});

describe('a failure names the proxy, and not its credentials', () => {
  const failure = async (url = proxyUrl('ann:CANARY@')) => {
    const error = await failureOf(open({ TOOLGATE_PROXY_URL: url })('https://a.test'));
    expect([error.sent, /CANARY/.test(error.stack!)]).toEqual([false, false]);
    return error.message;
  };

  it.each([
    [407, ', which answered 407. It did not accept the user and password in its URL', 1],
    [403, ', which answered 403. It must permit CONNECT to that host and port, and to addresses.', 2],
    [502, ', which answered 502', 2],
    ['drop' as const, ' (ECONNRESET)', 2],
  ])('when its answer is %s', async (refusal, problem, tries) => {
    names['a.test'] = ['11.0.0.1', '11.0.0.2'];
    proxy.refuse = () => refusal;
    expect(await failure()).toContain(`a.test:443 through the proxy proxy.test:${proxy.port}${problem}`);
    expect(proxy.asked).toHaveLength(tries);
  });

  it('when it cannot be reached, and then nothing is dialled directly', async () => {
    const port = await freePort();
    expect([await failure(`ann:CANARY@proxy.test:${port}`), await failure('ann:CANARY@gone.test:3128')]).toEqual([
      `Could not connect to the proxy proxy.test:${port} (ECONNREFUSED)`,
      'The name of the proxy gone.test:3128 does not resolve (ENOTFOUND)',
    ]);
    expect(dialled).toEqual([PROXY_ADDRESS]);
  });

  it('or suggests one, when none is set and the internet is out of reach', async () => {
    const port = await freePort();
    const hinted = async (host: string) =>
      (await failureOf(open({})(`http://${host}:${port}`, [host]))).message.includes('set TOOLGATE_PROXY_URL');
    const hosts = ['a.test', 'gone.test', 'localhost', 'gone.internal'];
    expect(await Promise.all(hosts.map(hinted))).toEqual([true, true, false, false]);
  });
});

describe('a name that only the proxy can resolve', () => {
  it.each([undefined, 'silent' as const])('is given to it, when the answer here is %s', async (answer) => {
    if (answer) names['b.test'] = answer;
    expect(await open()(`http://b.test:${origin.port}`)).toBe('ok');
    expect([targets(), unresolved]).toEqual([[`b.test:${origin.port}`], ['b.test']]);
  });

  it.each([
    ['https://api.example.com', ['public'], true],
    ['http://api.example.com', ['public'], false],
    ['https://vault', ['public'], false],
    ['https://vault.internal.', ['public'], false],
    ['https://db.default.svc', ['public'], false],
    ['https://api.example.com', ['0.0.0.0/0'], false],
    ['https://api.example.com', ['api.example.com:8443'], false],
    ['http://crm.internal', ['*.internal'], true],
    ['http://metadata.google.internal', ['*.internal'], false],
    ['https://app.localhost', ['app.localhost'], false],
  ])('is judged as a name: %s under %j', async (url, entries, asked) => {
    proxy.refuse = () => 502;
    await failureOf(open()(url, entries));
    expect(proxy.asked).toHaveLength(asked ? 1 : 0);
  });

  it("is refused if it is a registered source's", async () => {
    const registered = [{ label: 'crm', origin: 'https://crm.test' }];
    expect((await failureOf(open()('https://crm.test.', ['public'], { registered }))).kind).toBe('registered');
  });

  it('is refused with TOOLGATE_PROXY_DNS=local, and is every name with `proxy`', async () => {
    const TOOLGATE_PROXY_URL = proxyUrl();
    const local = open({ TOOLGATE_PROXY_URL, TOOLGATE_PROXY_DNS: 'local' });
    expect((await failureOf(local(`http://b.test:${origin.port}`))).kind).toBe('dns');
    await open({ TOOLGATE_PROXY_URL, TOOLGATE_PROXY_DNS: 'proxy' })(`http://a.test:${origin.port}`);
    expect([targets(), lookedUp]).toEqual([[`a.test:${origin.port}`], ['b.test', 'proxy.test']]);
  });
});

describe('the variables', () => {
  const usual = { HTTPS_PROXY: 'secure:1', HTTP_PROXY: 'http://plain:2/' };
  const NO_PROXY = 'Corp.example, .svc *.wild.example,api.example:8443,10.0.0.0/8,[fd00::1]:80,fd00::2,<local>';

  it.each([
    [usual, 'https://a.test', 'secure'],
    [usual, 'http://a.test', 'plain'],
    [{ HTTP_PROXY: 'plain:2' }, 'https://a.test', null],
    [{ ...usual, https_proxy: 'lower:3' }, 'https://a.test', 'lower'],
    [{ ...usual, no_proxy: '*' }, 'https://a.test', null],
    [usual, 'http://localhost:3000', null],
    [usual, 'http://127.0.0.2', null],
    [usual, 'http://[::1]', null],
    [{ TOOLGATE_PROXY_URL: 'own:4', HTTPS_PROXY: 'socks5://other:5', NO_PROXY: '*' }, 'https://127.0.0.1', 'own'],
    ...['corp.example', 'a.b.corp.example', 'db.svc', 'a.wild.example', 'api.example:8443', '10.1.2.3', '[fd00::1]']
      .concat('[fd00::2]:81')
      .map((host) => [{ ...usual, NO_PROXY }, `http://${host}`, null]),
    ...['notcorp.example', 'api.example', '11.0.0.1', '[fd00::1]:81'].map((host) => [
      { ...usual, NO_PROXY },
      `http://${host}`,
      'plain',
    ]),
  ])('%j send %s through %s', (settings, url, expected) => {
    expect(proxiesOf(settings).for(destinationOf(url))?.host ?? null).toBe(expected);
  });

  it('go round the proxy for a name whose addresses are in NO_PROXY', async () => {
    await open({ HTTP_PROXY: proxyUrl(), NO_PROXY: '11.0.0.0/8' })(`http://a.test:${origin.port}`);
    expect([dialled, proxy.asked]).toEqual([['11.0.0.1'], []]);
  });

  it.each(['socks5://CANARY:1080', 'http://ann:12/CANARY@proxy:3128', 'ann:12#CANARY@proxy', 'corp\\ann:CANARY@proxy'])(
    'refuse %s by name',
    (HTTPS_PROXY) => expect(() => proxiesOf({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY: (?!.*CANARY)/),
  );
});
