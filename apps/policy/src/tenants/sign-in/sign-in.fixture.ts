import type { IdentityProvider } from '@toolgate/testing';

/** A client with a cookie jar, which follows no redirect by itself. */
export class TestBrowser {
  readonly cookies = new Map<string, string>();

  constructor(
    private readonly base: string,
    private readonly idp: IdentityProvider,
  ) {}

  async open(
    path: string,
    { method = 'GET', body, headers }: { method?: string; body?: object; headers?: object } = {},
  ) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(this.base + path, {
      method,
      body: JSON.stringify(body),
      headers: { cookie, ...headers },
      redirect: 'manual',
    });
    const setCookies = response.headers.getSetCookie();
    for (const [, name, value] of setCookies.map((line) => /^(.+?)=(.*?);/.exec(line)!)) {
      if (value) this.cookies.set(name!, value);
      else this.cookies.delete(name!);
    }
    const text = await response.text();
    const { status } = response;
    return {
      status,
      setCookies,
      text,
      headers: response.headers,
      body: text[0] === '{' ? JSON.parse(text) : undefined,
    };
  }

  /** Goes as far as the provider, and gives the path that it sends the browser back to. */
  async callbackFor(user: string, query = ''): Promise<string> {
    const { headers, text } = await this.open(`/auth/v1/login${query}`);
    const url = headers.get('location');
    if (!url) throw new Error(text);
    const { pathname, search } = await this.idp.signIn(url, user);
    return pathname + search;
  }

  async signIn(user: string, headers?: object) {
    return this.open(await this.callbackFor(user), { headers });
  }

  me = () => this.open('/admin/v1/me');
}
