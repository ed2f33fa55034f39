import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { CLIENT_AUTH_METHODS, CLIENT_GRANT_TYPES, fieldName, type OAuthAnswer } from '@toolgate/contracts';
import { z } from 'zod';
import { isOneOf } from '../../platform/access/bearer-token';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import { OAuthRefusal } from '../oauth-refusal';
import { clientNameSchema, parseJsonOrNull, type Client } from './client';
import { isSafeRedirect } from './redirect-uris';

/** The id travels in a URL. */
const MAX_REDIRECT_CHARS_IN_ALL = 1500;

const including = (value: string): z.ZodType =>
  z
    .array(z.string())
    .refine((values) => values.includes(value), `must include ${value}`)
    .nullish();

/** RFC 7591 has a server ignore the fields that it does not know. */
const metadataSchema = z.object({
  client_name: clientNameSchema,
  redirect_uris: z
    .array(z.string().refine(isSafeRedirect, "must be https, http on loopback, or an app's scheme, with no fragment"))
    .min(1)
    .max(10)
    .refine((uris) => uris.join('').length <= MAX_REDIRECT_CHARS_IN_ALL, 'are too long together'),
  token_endpoint_auth_method: z.enum(CLIENT_AUTH_METHODS, `must be one of ${CLIENT_AUTH_METHODS.join(', ')}`).nullish(),
  grant_types: including('authorization_code'),
  response_types: including('code'),
});

type Registration = [nonce: string, name: string, hasSecret: boolean, redirectUris: string[]];

/** Dynamic registration. A client's id is its signed registration, so strangers who register store nothing. */
@Injectable()
export class RegisteredClients {
  constructor(private readonly keyed: KeyedHash) {}

  async register(tenant: string, text: string): Promise<OAuthAnswer['body']> {
    const parsed = metadataSchema.safeParse(parseJsonOrNull(text));
    if (!parsed.success) {
      const { path, message } = parsed.error.issues[0] as z.core.$ZodIssue;
      const code = path[0] === 'redirect_uris' ? 'invalid_redirect_uri' : 'invalid_client_metadata';
      throw new OAuthRefusal(code, `Invalid '${fieldName(path) || 'body'}': ${message}`);
    }
    const { client_name, redirect_uris } = parsed.data;
    const method = parsed.data.token_endpoint_auth_method ?? 'none';
    const hasSecret = method !== 'none';
    const registration: Registration = [randomBytes(9).toString('base64url'), client_name, hasSecret, redirect_uris];
    const encoded = Buffer.from(JSON.stringify(registration)).toString('base64url');
    const id = `tgc1_${encoded}.${await this.sign('id', tenant, encoded)}`;
    return {
      client_id: id,
      client_id_issued_at: Math.floor(Date.now() / 1000),
      ...(hasSecret && { client_secret: await this.sign('secret', tenant, id), client_secret_expires_at: 0 }),
      client_name,
      redirect_uris,
      token_endpoint_auth_method: method,
      grant_types: CLIENT_GRANT_TYPES,
      response_types: ['code'],
    };
  }

  async find(tenant: string, id: string): Promise<Client> {
    const [, name, , redirectUris] = await this.open(tenant, id);
    return { id, name, url: null, redirectUris };
  }

  async authenticate(tenant: string, id: string, secret: string | undefined): Promise<void> {
    const [, , hasSecret] = await this.open(tenant, id);
    if (hasSecret && !isOneOf(secret ?? '', [await this.sign('secret', tenant, id)])) {
      throw new OAuthRefusal('invalid_client', 'The client secret is missing or wrong.');
    }
  }

  private async open(tenant: string, id: string): Promise<Registration> {
    const [, encoded, signature] = /^tgc1_([\w-]+)\.([\w-]+)$/.exec(id) ?? [];
    if (!encoded || !signature || !isOneOf(signature, [await this.sign('id', tenant, encoded)])) {
      throw new OAuthRefusal('invalid_client', 'This client is not registered here. It has to register again.');
    }
    return JSON.parse(Buffer.from(encoded, 'base64url').toString()) as Registration;
  }

  private sign(part: 'id' | 'secret', tenant: string, text: string): Promise<string> {
    return this.keyed.of(`mcp client ${part} ${tenant} ${text}`);
  }
}
