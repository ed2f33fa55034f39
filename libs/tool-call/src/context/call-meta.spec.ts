import { createHash } from 'node:crypto';
import { jest } from '@jest/globals';
import type { SourcePolicy } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import { compare } from 'bcryptjs';
import { createLocalJWKSet, decodeJwt, decodeProtectedHeader, exportJWK, generateKeyPair, jwtVerify } from 'jose';
import { CallMeta, type MetaInput } from './call-meta';

async function newKeys(kid: string) {
  const { privateKey, publicKey } = await generateKeyPair('ES256', { extractable: true });
  const jwk = async (key: typeof publicKey) => ({ ...(await exportJWK(key)), kid, alg: 'ES256' }) as never;
  return { private_key: await jwk(privateKey), public_keys: [await jwk(publicKey)] };
}

const down = () => Promise.reject(new Error('down'));
const source = (fields: Partial<SourcePolicy>) =>
  ({ url: 'https://desk.test/mcp', sign_context: false, meta_style: 'toolgate', ...fields }) as SourcePolicy;
const signed = source({ sign_context: true });

const call = (from: SourcePolicy | null): MetaInput => ({
  tenant: 'acme',
  source: from,
  tool: 'issue_refund',
  argumentsText: '{ "row": 9007199254740993, "amount": 4.2e3, "note": "\\u00e9" }',
  user: 'ann',
  callSource: 'web-chat',
  conversation: null,
  metadata: { plan: 'pro' },
  callId: 'call_1',
  nonce: 'n1',
  approver: 'bea',
});

const assertion = async (meta: CallMeta, from = signed) =>
  (await meta.build(call(from)))['toolgate/assertion'] as string;

afterEach(() => jest.restoreAllMocks());

describe('CallMeta', () => {
  it('gives the plain context at once, without keys', () => {
    expect(new CallMeta({ contextKeys: down }).build(call(null))).toEqual({
      'toolgate/user': 'ann',
      'toolgate/call_source': 'web-chat',
      'toolgate/conversation': null,
      'toolgate/metadata': { plan: 'pro' },
      'toolgate/call_id': 'call_1',
      'toolgate/nonce': 'n1',
    });
  });

  it('signs an assertion that verifies against the published keys', async () => {
    const meta = new CallMeta({ contextKeys: () => newKeys('k1') });
    const token = await assertion(meta);
    const { payload } = await jwtVerify(token, createLocalJWKSet(await meta.jwks()), { algorithms: ['ES256'] });
    expect(payload).toEqual({
      iss: 'urn:toolgate:acme',
      aud: 'https://desk.test/mcp',
      sub: 'ann',
      iat: expect.any(Number),
      exp: (payload.iat as number) + 60,
      jti: 'n1',
      user: 'ann',
      user_verified: false,
      call_source: 'web-chat',
      conversation: null,
      metadata: { plan: 'pro' },
      call_id: 'call_1',
      nonce: 'n1',
      tool: 'issue_refund',
      arguments_sha256: createHash('sha256').update('{"amount":4200,"note":"é","row":9007199254740993}').digest('hex'),
      approver: 'bea',
    });
  });

  it.each([
    [{ url: 'https://u:p@ss@desk.test/a@b?team=1' }, 'https://desk.test/a@b?team=1'],
    [{ url: null, command: 'files' }, 'urn:toolgate:command:files'],
  ])('addresses %j as %s', async (fields, audience) => {
    const meta = new CallMeta({ contextKeys: () => newKeys('k1') });
    expect(decodeJwt(await assertion(meta, { ...signed, ...fields })).aud).toBe(audience);
  });

  it('fails in prepare while it has no key, then caches, outlasts an outage and follows a rotation', async () => {
    const start = Date.now();
    const clock = jest.spyOn(Date, 'now').mockReturnValue(start);
    const contextKeys = jest.fn<() => ReturnType<typeof newKeys>>(down);
    const meta = new CallMeta({ contextKeys });
    const kid = async () => decodeProtectedHeader(await assertion(meta)).kid;
    await expect(meta.prepare(signed)).rejects.toThrow('down');

    contextKeys.mockReturnValueOnce(newKeys('k1'));
    expect([...(await Promise.all([kid(), kid()])), await kid()]).toEqual(['k1', 'k1', 'k1']);
    expect(contextKeys).toHaveBeenCalledTimes(2);

    clock.mockReturnValue(start + 61_000);
    expect(await kid()).toBe('k1');
    expect(contextKeys).toHaveBeenCalledTimes(3);

    contextKeys.mockReturnValueOnce(newKeys('k2'));
    clock.mockReturnValue(start + 122_000);
    await meta.prepare(signed);
    clock.mockRestore();
    await eventually(async () => expect(await kid()).toBe('k2'));
  });

  it('adds the aivax fields, and hashes a hook key once', async () => {
    const meta = new CallMeta({ contextKeys: down });
    const build = (hook_key: string | null) => meta.build(call(source({ meta_style: 'aivax', hook_key })));
    const [first, second, other, none] = await Promise.all(['hook', 'hook', 'other', null].map(build));
    expect(first).toMatchObject({
      plan: 'pro',
      _aiv_external_user_id: 'ann',
      _aiv_call_source: 'web-chat',
      _aiv_conversation_token: null,
      _aiv_moment: expect.stringMatching(/Z$/),
      'toolgate/nonce': 'n1',
    });
    expect(await compare('hook', first?._aiv_nonce as string)).toBe(true);
    expect(await compare('other', other?._aiv_nonce as string)).toBe(true);
    expect([second?._aiv_nonce, none?._aiv_nonce]).toEqual([first?._aiv_nonce, null]);
  });
});
