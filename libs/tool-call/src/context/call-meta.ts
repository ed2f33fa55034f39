import { createHash } from 'node:crypto';
import { isReservedMetaName, type Credentials, type SourcePolicy } from '@toolgate/contracts';
import { parseJson, roundedCanonicalJson, type JsonObject } from '@toolgate/exact-json';
import { hash } from 'bcryptjs';
import { SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import { ContextKeys } from './context-keys';

export interface CallContext {
  readonly tenant: string;
  /** Null for an inline server. */
  readonly source: SourcePolicy | null;
  /** The server's own name for the tool. */
  readonly tool: string;
  readonly argumentsText: string;
  readonly user: string | null;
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

  /** Does ahead what is slow or can fail, so that `build` need not once a call's intent is on record. */
  prepare(source: SourcePolicy | null): void | Promise<void> {
    if (!isExtended(source)) return;
    const keys = source.sign_context && this.keys.current(SIGNING_KEY_AGE_MS);
    return Promise.all([keys, this.hookHash(source)]).then(() => undefined);
  }

  build(context: CallContext): JsonObject | Promise<JsonObject> {
    const meta = {
      'toolgate/user': context.user,
      'toolgate/call_source': context.callSource,
      'toolgate/conversation': context.conversation,
      'toolgate/metadata': context.metadata,
      'toolgate/call_id': context.callId,
      'toolgate/nonce': context.nonce,
    };
    return isExtended(context.source) ? this.extend(meta, context, context.source) : meta;
  }

  private async extend(meta: JsonObject, context: CallContext, source: SourcePolicy): Promise<JsonObject> {
    return {
      ...(source.meta_style === 'aivax' && aivaxMeta(context, await this.hookHash(source))),
      ...meta,
      ...(source.sign_context && { 'toolgate/assertion': await this.sign(context, source) }),
    };
  }

  private async hookHash({ meta_style, hook_key }: SourcePolicy): Promise<string | null> {
    return meta_style === 'aivax' && hook_key ? this.hookHashes.memo(hook_key) : null;
  }

  private async sign(context: CallContext, source: SourcePolicy): Promise<string> {
    const { kid, privateKey } = await this.keys.current(SIGNING_KEY_AGE_MS);
    const { user, conversation, metadata, nonce, tool, approver } = context;
    const iat = Math.floor(Date.now() / 1000);
    const canonical = roundedCanonicalJson(parseJson(context.argumentsText));
    return new SignJWT({
      iss: `urn:toolgate:${context.tenant}`,
      aud: source.url?.replace(/^([^/]*\/\/)[^/?#]*@/, '$1') ?? `urn:toolgate:command:${source.command}`,
      sub: user ?? undefined,
      iat,
      exp: iat + ASSERTION_SECONDS,
      jti: nonce,
      user,
      call_source: context.callSource,
      conversation,
      metadata,
      call_id: context.callId,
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

function aivaxMeta(context: CallContext, hookHash: string | null): JsonObject {
  return {
    ...Object.fromEntries(Object.entries(context.metadata).filter(([name]) => !isReservedMetaName(name))),
    _aiv_external_user_id: context.user,
    _aiv_call_source: context.callSource,
    _aiv_conversation_token: context.conversation,
    _aiv_moment: new Date().toISOString(),
    _aiv_nonce: hookHash,
  };
}
