import { hash } from 'node:crypto';
import { Catch, Inject, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { BrowserCookies } from '../../platform/access/browser-cookies';
import { publicError } from '../../platform/http/public-error';
import { sendError } from '../../platform/http/send-error';

const STYLE =
  ':root{color-scheme:light dark}body{font:16px/1.5 system-ui,sans-serif;max-width:34rem;margin:20vh auto;' +
  'padding:0 1rem;overflow-wrap:anywhere}a{margin-right:1.5rem}';

const HEADERS = {
  'content-security-policy': `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  // The address holds the provider's code.
  'referrer-policy': 'no-referrer',
};

const escaped = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Answers a sign-in that fails with a page for a browser, and with the usual JSON for anything else. */
@Catch()
export class RefusalPageFilter implements ExceptionFilter {
  constructor(
    private readonly cookies: BrowserCookies,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const { request } = reply;
    const { status, code, message } = publicError(error);
    if (status === 403 || status === 424) {
      this.logger.info({ request_id: request.id, code, reason: message }, 'sign-in refused');
    }
    if (status >= 500 || !request.headers.accept?.includes('text/html')) return sendError(error, reply, this.logger);
    const base = escaped(this.cookies.baseUrl(request));
    const page = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Not signed in · Toolgate</title><link rel="icon" href="data:,"><style>${STYLE}</style>
<main><h1>You are not signed in</h1><p>${escaped(message)}</p>
<p><a href="${base}/auth/v1/login?prompt=login">Sign in again</a> <a href="${base}/console/">Use a token</a></p></main></html>`;
    void reply.status(status).type('text/html; charset=utf-8').headers(HEADERS).send(page);
  }
}
