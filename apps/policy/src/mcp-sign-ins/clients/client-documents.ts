import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { Egress, EgressError, type Allowance } from '@toolgate/egress';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { OAuthRefusal } from '../oauth-refusal';
import { clientNameSchema, parseJsonOrNull, type Client } from './client';

const LIMITS = { timeoutMs: 5000, maxBytes: 16_384 };
const MAX_URL_CHARS = 512;
const FRESH_MS = 5 * 60_000;
const FAILURE_MS = 5000;

/** For each tenant, on each replica. */
export const FETCHES_PER_MINUTE = 30;

const documentSchema = z
  .object({
    client_id: z.string(),
    client_name: clientNameSchema,
    redirect_uris: z.array(z.string()).min(1),
    token_endpoint_auth_method: z.string().default('none'),
    token_endpoint_auth_methods_supported: z.array(z.string()).default([]),
  })
  .refine((it) => [it.token_endpoint_auth_method, ...it.token_endpoint_auth_methods_supported].includes('none'));

/** Whether a client's id is the URL of its metadata: https, with a path, and written as a URL parser would. */
export function isDocumentUrl(id: string): boolean {
  const url = id.length <= MAX_URL_CHARS && !id.includes('#') ? URL.parse(id) : null;
  return url?.href === id && url.protocol === 'https:' && url.pathname !== '/' && !url.username && !url.password;
}

/** Client ID metadata documents. A stranger names the URL, so fetches are few and small, and a failure tells little. */
@Injectable()
export class ClientDocuments {
  private readonly recent = new LRUCache<string, Promise<Client>>({ max: 1000, ttl: FRESH_MS });
  /** Documents that have been read before. Reading one again is not counted, so a flood locks out no known client. */
  private readonly proven = new LRUCache<string, true>({ max: 1000 });
  private readonly fetches = new LRUCache<string, { count: number }>({ max: 10_000, ttl: 60_000 });

  constructor(
    private readonly egress: Egress,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async find(tenant: string, allow: Allowance, url: string): Promise<Client> {
    const key = JSON.stringify([tenant, allow.entries, url]);
    const known = this.recent.get(key);
    if (known) return known;
    if (!this.proven.delete(key)) this.count(tenant);
    const client = this.read(tenant, allow, url);
    this.recent.set(key, client);
    client.then(
      () => this.proven.set(key, true),
      () => this.recent.set(key, client, { ttl: FAILURE_MS }),
    );
    return client;
  }

  private count(tenant: string): void {
    const minute = this.fetches.get(tenant) ?? { count: 0 };
    if (minute.count === 0) this.fetches.set(tenant, minute);
    if (++minute.count > FETCHES_PER_MINUTE) {
      throw new ToolgateError('rate_limited', 'Too many new clients are signing in. Try again in a minute.');
    }
  }

  private async read(tenant: string, allow: Allowance, url: string): Promise<Client> {
    const fetch = this.egress.fetchFor(allow, LIMITS);
    const refusal = (problem: string): OAuthRefusal => {
      this.logger.warn({ tenant, host: new URL(url).host, problem }, "a client's metadata document was refused");
      return new OAuthRefusal('invalid_client', "The client's metadata document is unusable. Toolgate's log says why.");
    };
    const response = await fetch(url, { headers: { accept: 'application/json' } }).catch((error: unknown) => {
      throw error instanceof EgressError ? refusal(error.message) : error;
    });
    if (response.status !== 200) throw refusal(`it was answered with HTTP ${response.status}`);
    const { data } = documentSchema.safeParse(parseJsonOrNull(await response.text()));
    if (!data) throw refusal("it needs client_id and redirect_uris, and must allow the authentication method 'none'");
    if (data.client_id !== url) throw refusal('its client_id is not its own URL');
    return { id: url, name: data.client_name, url, redirectUris: data.redirect_uris };
  }
}
