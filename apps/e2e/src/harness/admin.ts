import { randomBytes } from 'node:crypto';
import OpenAI, { type ClientOptions } from 'openai';

const LOOPBACK = ['127.0.0.0/8'];

export interface AdminReply {
  status: number;
  headers: Headers;
  /** Parsed if it is JSON, else the text. */
  body: any;
}

export interface TenantSetup {
  /** Default: a new name. */
  name?: string;
  /** The tenant's own fields. Both egress lists default to loopback. */
  settings?: object;
  /** A provider's base URL. It is registered as `model`, of kind `openai`, for every model name. */
  modelUrl?: string;
  providers?: Record<string, object>;
  sources?: Record<string, object>;
  rules?: object[];
  /** Fields of its first key, which is named `app`. */
  key?: object;
}

export interface Tenant {
  name: string;
  /** `/tenants/NAME`, to start admin paths with. */
  path: string;
  key: string;
  keyId: string;
  /** The stock client for a gateway, with no retries. */
  openai(gateway: { url: string }, options?: ClientOptions): OpenAI;
  /** The newest 1,000 call records that match. */
  calls(filters?: Record<string, string>): Promise<any[]>;
}

/** The admin API as one member. Paths start after `/admin/v1`. The verbs give the body, and throw unless it is a 2xx. */
export class Admin {
  constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  get = (path: string) => this.succeed('GET', path);
  put = (path: string, body: unknown) => this.succeed('PUT', path, body);
  patch = (path: string, body: unknown) => this.succeed('PATCH', path, body);
  post = (path: string, body: unknown = {}) => this.succeed('POST', path, body);
  delete = (path: string) => this.succeed('DELETE', path);

  /** Does not throw for a status. */
  async request(method: string, path: string, body?: unknown): Promise<AdminReply> {
    const type: Record<string, string> = body === undefined ? {} : { 'content-type': 'application/json' };
    const response = await fetch(`${this.url}/admin/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, ...type },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text && /^application\/json(;|$)/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** A new member with one role. */
  async createMember(name: string, tenant: string, role: string, groups?: string[]): Promise<Admin> {
    return new Admin(this.url, (await this.post('/members', { name, grants: [{ tenant, role }], groups })).token);
  }

  /** The key comes last, so a gateway that knows the key knows the rest. */
  async createTenant(setup: TenantSetup = {}): Promise<Tenant> {
    const name = setup.name ?? `tenant-${randomBytes(6).toString('hex')}`;
    const path = `/tenants/${name}`;
    await this.put(path, { egress: LOOPBACK, inline_egress: LOOPBACK, ...setup.settings });
    const model = setup.modelUrl && { model: { kind: 'openai', base_url: setup.modelUrl, models: ['*'] } };
    for (const [provider, body] of Object.entries({ ...model, ...setup.providers })) {
      await this.put(`${path}/providers/${provider}`, body);
    }
    for (const [label, body] of Object.entries(setup.sources ?? {})) await this.put(`${path}/sources/${label}`, body);
    if (setup.rules) await this.put(`${path}/rules`, { rules: setup.rules });
    const { id, key } = await this.post(`${path}/keys`, { name: 'app', ...setup.key });
    return {
      name,
      path,
      key,
      keyId: id,
      openai: ({ url }, options) => new OpenAI({ baseURL: `${url}/v1`, apiKey: key, maxRetries: 0, ...options }),
      calls: async (filters) =>
        (await this.get(`${path}/calls?${new URLSearchParams({ limit: '1000', ...filters })}`)).data,
    };
  }

  private async succeed(method: string, path: string, body?: unknown): Promise<any> {
    const reply = await this.request(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }
}
