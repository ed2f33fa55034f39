import { Injectable } from '@nestjs/common';
import { ToolgateError, type BrowserAnswer, type Visit } from '@toolgate/contracts';
import type { HttpExchange } from '../http-exchange';
import { BrowserCookies } from './browser-cookies';
import { KeylessWork } from './keyless-work';
import { PublicUrl } from './public-url';
import { readFields, type Fields } from './read-fields';
import { PAGE_POLICY, renderPage } from './render-page';

/** The hidden field that shows a form to have been served to the browser that posts it. */
const PROOF = 'form_token';

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': PAGE_POLICY,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  // With `no-referrer`, browsers would send a form's `Origin` as null.
  'referrer-policy': 'same-origin',
};

type Answering = (visit: Visit, fields: Fields, cookies: BrowserCookies) => Promise<BrowserAnswer>;

/** Serves the gateway's small pages, which need no script, and cannot be framed or posted to from another site. */
@Injectable()
export class BrowserPages {
  constructor(
    private readonly publicUrl: PublicUrl,
    private readonly work: KeylessWork,
  ) {}

  /** For an open GET or POST route. A `ToolgateError` that `answering` throws is shown as a page. */
  async serve(exchange: HttpExchange, answering: Answering): Promise<void> {
    let cookies: BrowserCookies | undefined;
    try {
      const gatewayUrl = this.publicUrl.of(exchange);
      const jar = (cookies = new BrowserCookies(exchange.header('cookie'), gatewayUrl));
      const { [PROOF]: proof, ...fields } = readFields(exchange);
      const isOwnForm = proof === jar.derive(PROOF) && isFrom(gatewayUrl, exchange);
      if (exchange.reply.request.method === 'POST' && !isOwnForm) {
        throw new ToolgateError('forbidden', 'This form is from another site or browser, or cookies are off.');
      }
      const visit = { gateway_url: gatewayUrl, browser: jar.derive('browser') };
      send(exchange, await this.work.run(exchange, () => answering(visit, fields, jar)), jar);
    } catch (error) {
      if (!(error instanceof ToolgateError)) throw error;
      exchange.failure = error;
      const { status, message } = error;
      send(exchange, { kind: 'page', status, title: 'That did not work', paragraphs: [message] }, cookies);
    }
  }
}

function isFrom(gatewayUrl: string, exchange: HttpExchange): boolean {
  const { origin } = new URL(gatewayUrl);
  const site = exchange.header('sec-fetch-site') ?? 'same-origin';
  return site === 'same-origin' && (exchange.header('origin') ?? origin) === origin;
}

function send({ reply, id }: HttpExchange, answer: BrowserAnswer, cookies: BrowserCookies | undefined): void {
  if (answer.kind === 'redirect' && answer.pending) cookies?.keepPending(answer.pending.state, answer.pending.sealed);
  void reply.headers({ ...HEADERS, 'x-request-id': id });
  if (cookies?.changes.length) void reply.header('set-cookie', cookies.changes);
  if (answer.kind === 'redirect') return void reply.code(303).header('location', answer.location).send();
  const html = renderPage(answer, cookies ? { [PROOF]: cookies.derive(PROOF) } : {});
  void reply.code(answer.status).type('text/html; charset=utf-8').send(html);
}
