import { connect, Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { Egress, egressEntryProblem, outboundHeaderProblem } from '.';
import { connectionIsFree, failureOf, startOrigin } from './origin.fixture';

let origin: Awaited<ReturnType<typeof startOrigin>>;
let egress: Egress;
let names: Record<string, string[]>;
let lookedUp: string[];
let dialled: string[];
let broken: Record<string, 'refuses' | 'silent'>;

// No name is really resolved, and every dial ends at the loopback server, whatever its address.
beforeEach(async () => {
  origin = await startOrigin((request, response) =>
    request.url === '/hop' ? response.writeHead(307, { location: '/', connection: 'close' }).end() : response.end('ok'),
  );
  [names, lookedUp, dialled, broken] = [{}, [], [], {}];
  const answered = new Map<string, number>();
  egress = new Egress({
    resolve: async (host) => {
      lookedUp.push(host);
      answered.set(host, (answered.get(host) ?? 0) + 1);
      const addresses = names[`${host} #${answered.get(host)}`] ?? names[host];
      if (host === 'flaky.test') throw Object.assign(new Error('try again'), { code: 'EAI_AGAIN' });
      if (!addresses) throw Object.assign(new Error('unknown'), { code: 'ENOTFOUND' });
      return addresses;
    },
    dial: (address) => {
      dialled.push(address);
      if (broken[address] === 'refuses') return new Socket().destroy(new Error('refused'));
      return broken[address] ? new Socket() : connect(origin.port, '127.0.0.1');
    },
  });
});
afterEach(() => Promise.all([egress.close(), origin.stop()]));

const check = (entries: string[], url: string) => egress.check({ entries, setting: 'inline_egress' }, url);
const get = async (entries: string[], url: string) => {
  const request = { url, method: 'GET', headers: {}, timeoutMs: null, maxBytes: 100 };
  return (await egress.request({ entries, setting: 'egress' }, request)).text();
};

describe('an allowance', () => {
  it.each([
    ...['127.0.0.1', '127.1', '0177.0.0.1', '0x7f000001', '2130706433', '0', '10.1.2.3', '172.31.0.1', '192.168.0.1'],
    ...['100.64.0.1', '198.18.0.1', '224.0.0.1', '255.255.255.255', '[::]', '[::1]', '[fc00::1]', '[fec0::1]'],
    ...['[::ffff:10.0.0.1]', '[::10.0.0.1]', '[64:ff9b::10.0.0.1]', '[2002:a00:1::]', '[2001::1]', '[ff02::1]'],
  ])('of "public" refuses %s', async (host) => {
    const failure = await failureOf(check(['public'], `https://${host}/`));
    expect(failure).toMatchObject({ kind: 'denied', sent: false, message: expect.stringContaining("'inline_egress'") });
  });

  it.each([
    ...['169.254.169.254', '0251.0376.0251.0376', '0xa9fea9fe', '[::ffff:169.254.169.254]', '[::a9fe:a9fe]'],
    ...[
      '[64:ff9b::a9fe:a9fe]',
      '[2002:a9fe:a9fe::]',
      '[fe80::1]',
      '[fd00:ec2::254]',
      '100.100.100.200',
      'a.test',
      'b.test',
    ],
  ])('never reaches %s, whatever it lists', async (host) => {
    names = { 'a.test': ['169.254.0.7'], 'b.test': ['fe80::1%eth0'] };
    const failure = await failureOf(get(['public', '0.0.0.0/0', '::/0', host], `https://${host}/`));
    expect(failure.message).toMatch(/link-local or cloud metadata/);
    expect(dialled).toEqual([]);
  });

  it.each([
    ['public', 'https://open.test', true],
    ['public', 'https://[2600::1]', true],
    ['public', 'https://[64:ff9b::11.0.0.1]', true],
    ['public', 'http://open.test', false],
    ['public', 'https://crm.corp.test', false],
    ['CRM.corp.test', 'http://crm.corp.test.:81', true],
    ['corp.test', 'http://crm.corp.test', false],
    ['crm.corp.test:443', 'https://crm.corp.test', true],
    ['crm.corp.test:80', 'http://crm.corp.test', true],
    ['crm.corp.test:80', 'https://crm.corp.test', false],
    ['crm.corp.test', 'http://crm.corp.test@open.test', false],
    ['*.corp.test', 'http://crm.corp.test', true],
    ['*.corp.test:8443', 'https://crm.corp.test', false],
    ['*.corp.test', 'http://corp.test', false],
    ['*.corp.test', 'http://evilcorp.test', false],
    ['bücher.test', 'http://xn--bcher-kva.test', true],
    ['10.0.0.0/8', 'http://crm.corp.test', true],
    ['10.0.0.0/8', 'http://[::ffff:10.0.0.1]', true],
    ['10.0.0.0/30', 'http://crm.corp.test', false],
    ['fc00::/7', 'http://[fd12::1]', true],
    ['::1', 'http://[0:0::1]:9', true],
    ['[::1]:8', 'http://[::1]:9', false],
  ])('of %s and %s: %s', async (entry, url, allowed) => {
    names = { 'open.test': ['11.0.0.1'], 'crm.corp.test': ['10.0.0.5'], 'xn--bcher-kva.test': ['10.0.0.6'] };
    expect(egressEntryProblem(entry)).toBeNull();
    expect(await check([entry], url).catch((error) => error.kind)).toBe(allowed ? undefined : 'denied');
  });

  it('looks up only a name that it might permit', async () => {
    expect((await failureOf(check([], 'https://a.test'))).kind).toBe('denied');
    expect((await failureOf(check(['b.test'], 'https://a.test'))).kind).toBe('denied');
    expect(lookedUp).toEqual([]);
    expect(await failureOf(get(['public'], 'https://a.test'))).toMatchObject({ kind: 'dns', sent: false });
  });

  it.each([
    '',
    '*',
    '*.',
    'a.*.test',
    'https://a.test',
    'a.test/mcp',
    'a b',
    'a:0',
    'a:65536',
    '10/8',
    '10.0.0.0/33',
    '*.10.0.0.1',
    'u@a',
  ])('cannot hold the entry %j', (entry) => expect(egressEntryProblem(entry)).toMatch(/^must be/));
});

describe('dialling', () => {
  it('goes only to permitted addresses, each in turn', async () => {
    names = { 'a.test': ['192.168.0.1', '10.0.0.1', '169.254.0.1', '10.0.0.2', '10.0.0.3'] };
    broken = { '10.0.0.1': 'refuses', '10.0.0.2': 'silent' };
    expect(await get(['10.0.0.0/8'], 'http://a.test')).toBe('ok');
    expect(dialled).toEqual(['10.0.0.1', '10.0.0.2', '10.0.0.3']);
    expect(lookedUp).toEqual(['a.test']);
    expect(origin.requests[0]!.headers.host).toBe('a.test');
  });

  it('judges a name again when it changes its address between hops', async () => {
    names = { 'a.test #1': ['10.0.0.1'], 'a.test': ['192.168.0.1'] };
    expect(await failureOf(get(['10.0.0.0/8'], 'http://a.test/hop'))).toMatchObject({ kind: 'denied', sent: true });
    expect(dialled).toEqual(['10.0.0.1']);
  });

  it('does not lend a warm connection to an allowance that would refuse it', async () => {
    names = { 'a.test': ['10.0.0.1'] };
    await get(['10.0.0.0/8'], 'http://a.test');
    await connectionIsFree();
    expect((await failureOf(get(['192.168.0.0/16'], 'http://a.test'))).kind).toBe('denied');
    await get(['10.0.0.0/8'], 'http://a.test');
    expect([dialled.length, origin.requests.length]).toEqual([1, 2]);
  });
});

describe('an outbound header', () => {
  it.each([
    ['Host', 'a'],
    ['Transfer-Encoding', 'chunked'],
    ['content-length', '1'],
    ['Mcp-Session-Id', 's'],
    ['x key', 'v'],
    ['x-key', 'CANARY\r\nx-other: 1'],
    ['x-key', 'CANARY\0'],
    ['x-key', 'CANARY🙂'],
  ])('%s: %j is refused without quoting the value', (name, value) => {
    expect(outboundHeaderProblem(name, value)).toEqual(expect.not.stringContaining('CANARY'));
    expect(outboundHeaderProblem(name, value)).not.toBeNull();
  });

  it('may be a credential', () => expect(outboundHeaderProblem('Authorization', 'Bearer a.b-c')).toBeNull());
});

describe("a registered source's address", () => {
  const entries = ['0.0.0.0/0', '::/0'];
  const inline = async (url: string, ...origins: string[]) => {
    const registered = origins.map((origin) => ({ label: 'desk', origin }));
    const request = { url, method: 'GET', headers: {}, timeoutMs: null, maxBytes: 100 };
    return (await egress.request({ entries, setting: 'inline_egress', registered }, request)).text();
  };
  const own = Object.values(networkInterfaces())
    .flat()
    .filter((each) => each?.family === 'IPv4' && /^(10|172\.(1[6-9]|2\d|3[01])|192\.168)\./.test(each.address));

  beforeEach(() => {
    names = {
      localhost: ['::1', '127.0.0.1'],
      'desk.test': ['10.201.0.5'],
      'alias.test': ['10.201.0.5'],
      'both.test': ['10.201.0.6', '10.201.0.5'],
      'one.test': ['93.184.216.34'],
      'two.test': ['93.184.216.34'],
    };
  });

  it.each([
    ...['localhost', '127.1', '127.0.0.2', '[::1]', '[::ffff:127.0.0.1]', '0.0.0.0', '[::]'].map((host) => [
      host,
      '127.0.0.1',
    ]),
    ...own.map((each) => [each!.address, '127.0.0.1']),
    ['127.0.0.1', 'localhost'],
    ...['10.201.0.5', 'alias.test', 'both.test', '[::ffff:10.201.0.5]', '[64:ff9b::10.201.0.5]'].map((host) => [
      host,
      'desk.test',
    ]),
    ['[fd12:0:0::5]', '[fd12::5]'],
  ])('is not dialled as %s when it is registered as %s', async (host, registered) => {
    const failure = await failureOf(inline(`http://${host}:3001/`, `http://${registered}:3001`));
    expect(failure).toMatchObject({ kind: 'registered', sent: false, message: expect.stringContaining("'desk'") });
    expect(dialled).toEqual([]);
  });

  it.each([
    ['another port', 'http://localhost:3002/', 'http://127.0.0.1:3001'],
    ['another private address', 'http://10.201.0.6/', 'http://desk.test'],
    ['a public address that it shares', 'http://two.test/', 'http://one.test'],
    ['any address, while its name does not exist', 'http://alias.test/', 'http://gone.test'],
  ])('leaves %s open', async (_, url, origin) => {
    expect(await inline(url, origin)).toBe('ok');
  });

  it('is not dialled when a name changes its answer for a redirect', async () => {
    names['turn.test #1'] = ['10.201.0.6'];
    names['turn.test'] = ['10.201.0.5'];
    expect(await failureOf(inline('http://turn.test/hop', 'http://desk.test'))).toMatchObject({ kind: 'registered' });
    expect(dialled).toEqual(['10.201.0.6']);
  });

  it('is not reached over a connection from before it was registered', async () => {
    expect(await inline('http://alias.test/')).toBe('ok');
    expect(await failureOf(inline('http://alias.test/', 'http://desk.test'))).toMatchObject({ kind: 'registered' });
  });

  it('closes its port on private addresses while its name cannot be looked up', async () => {
    expect(await failureOf(inline('http://alias.test/', 'http://flaky.test'))).toMatchObject({ kind: 'dns' });
    expect(dialled).toEqual([]);
    expect(await inline('http://two.test/', 'http://flaky.test')).toBe('ok');
  });
});
