import { createHash } from 'node:crypto';
import { isReservedMetaName, type Credentials, type SourcePolicy } from '@toolgate/contracts';
import { parseJson, roundedCanonicalJson, type JsonObject } from '@toolgate/exact-json';
import { hash } from 'bcryptjs';
import { SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import { ContextKeys } from './context-keys';

/** What a call's `_meta` is made from. */
export interface MetaInput {
  readonly tenant: string;
  /** Null for an inline server. */
  readonly source: SourcePolicy | null;
  /** The server's own name for the tool. */
  readonly tool: string;
  readonly argumentsText: string;
  readonly user: string | null;
  /** The `iss` of a verified user's token. Absent for a user whom the app asserts. */
  readonly userIssuer?: string;
  readonly callSource: string;
  readonly conversation: string | null;
  readonly metadata: Readonly<Record<string, string>>;
  readonly callId: string;
  readonly nonce: string;
  readonly approver: string | null;
}

const ASSERTION_SECONDS = 60;
const SIGNING_KEY_AGE_MS = 60_000;
/** Short, so that no replica signs with a key that another does not publish yet. */
const PUBLISHED_KEYS_AGE_MS = 1000;
const BCRYPT_COST = 10;

/** Builds the `_meta` of each `tools/call`. */
export class CallMeta {
  private readonly keys: ContextKeys;
  private readonly hookHashes = new LRUCache<string, Promise<string>>({
    max: 10_000,
    memoMethod: (hookKey) => hash(hookKey, BCRYPT_COST),
  });

  constructor({ contextKeys }: { contextKeys: Credentials['contextKeys'] }) {
    this.keys = new ContextKeys(contextKeys);
  }

  async jwks(): Promise<{ keys: Record<string, string>[] }> {
    return { keys: (await this.keys.fresh(PUBLISHED_KEYS_AGE_MS)).publicKeys };
  }

  /**
   * Fetches the signing key and hashes the hook key. Call it before recording the intent, so that `build` neither
   * stalls nor fails afterwards.
   */
  prepare(source: SourcePolicy | null): void | Promise<void> {
    if (!isExtended(source)) return;
    const keys = source.sign_context && this.keys.current(SIGNING_KEY_AGE_MS);
    return Promise.all([keys, this.hookHash(source)]).then(() => undefined);
  }

  build(input: MetaInput): JsonObject | Promise<JsonObject> {
    const meta = {
      'toolgate/user': input.user,
      'toolgate/call_source': input.callSource,
      'toolgate/conversation': input.conversation,
      'toolgate/metadata': input.metadata,
      'toolgate/call_id': input.callId,
      'toolgate/nonce': input.nonce,
    };
    return isExtended(input.source) ? this.extend(meta, input, input.source) : meta;
  }

  private async extend(meta: JsonObject, input: MetaInput, source: SourcePolicy): Promise<JsonObject> {
    return {
      ...(source.meta_style === 'aivax' && aivaxMeta(input, await this.hookHash(source))),
      ...meta,
      ...(source.sign_context && { 'toolgate/assertion': await this.sign(input, source) }),
    };
  }

  private async hookHash({ meta_style, hook_key }: SourcePolicy): Promise<string | null> {
    return meta_style === 'aivax' && hook_key ? this.hookHashes.memo(hook_key) : null;
  }

  private async sign(input: MetaInput, source: SourcePolicy): Promise<string> {
    const { kid, privateKey } = await this.keys.current(SIGNING_KEY_AGE_MS);
    const { user, conversation, metadata, nonce, tool, approver } = input;
    const iat = Math.floor(Date.now() / 1000);
    const canonical = roundedCanonicalJson(parseJson(input.argumentsText));
    return new SignJWT({
      iss: `urn:toolgate:${input.tenant}`,
      aud: source.url?.replace(/^([^/]*\/\/)[^/?#]*@/, '$1') ?? `urn:toolgate:command:${source.command}`,
      sub: user ?? undefined,
      iat,
      exp: iat + ASSERTION_SECONDS,
      jti: nonce,
      user,
      user_verified: input.userIssuer !== undefined,
      user_issuer: input.userIssuer,
      call_source: input.callSource,
      conversation,
      metadata,
      call_id: input.callId,
      nonce,
      tool,
      arguments_sha256: createHash('sha256').update(canonical).digest('hex'),
      approver,
    })
      .setProtectedHeader({ alg: 'ES256', kid, typ: 'JWT' })
      .sign(privateKey);
  }
}

function isExtended(source: SourcePolicy | null): source is SourcePolicy {
  return source !== null && (source.sign_context || source.meta_style === 'aivax');
}

function aivaxMeta(input: MetaInput, hookHash: string | null): JsonObject {
  return {
    ...Object.fromEntries(Object.entries(input.metadata).filter(([name]) => !isReservedMetaName(name))),
    _aiv_external_user_id: input.user,
    _aiv_call_source: input.callSource,
    _aiv_conversation_token: input.conversation,
    _aiv_moment: new Date().toISOString(),
    _aiv_nonce: hookHash,
  };
}
