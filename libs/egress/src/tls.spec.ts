import { once } from 'node:events';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { jest } from '@jest/globals';
import { Egress } from '.';
import { pem, trustCertificate } from './certificate.fixture';
import { connectionIsFree, failureOf } from './origin.fixture';

const server = createServer({ key: pem, cert: pem }, (request, response) =>
  response.end((request.socket as TLSSocket).servername),
);
let egress: Egress;
let dials: number;

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => once(server.close(), 'close'));
beforeEach(() => {
  dials = 0;
  // Whatever the address, the dial ends at the loopback server.
  const dial = () => (dials++, connect((server.address() as AddressInfo).port, '127.0.0.1'));
  egress = new Egress({ resolve: async () => ['11.0.0.1'], dial });
});
afterEach(() => {
  jest.restoreAllMocks();
  return egress.close();
});

const get = async (url: string) => {
  const request = { url, method: 'GET', headers: {}, timeoutMs: null, maxBytes: 100 };
  return (await egress.request({ entries: ['public'], setting: 'egress' }, request)).text();
};

it('names the host in the handshake and keeps the connection', async () => {
  trustCertificate();
  const first = await get('https://a.test');
  await connectionIsFree();
  expect([first, await get('https://a.test/again'), dials]).toEqual(['a.test', 'a.test', 1]);
});

it.each(['b.test', '11.0.0.1'])("refuses another host's certificate at %s", async (host) => {
  trustCertificate();
  expect(await failureOf(get(`https://${host}`))).toMatchObject({
    kind: 'tls',
    sent: false,
    message: expect.stringContaining('ALTNAME'),
  });
});

it('refuses a certificate that no trusted authority signed', async () => {
  expect(await failureOf(get('https://a.test'))).toMatchObject({
    kind: 'tls',
    sent: false,
    message: expect.stringContaining('SELF_SIGNED'),
  });
});
