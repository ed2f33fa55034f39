import { randomBytes } from 'node:crypto';
import { Controller, Get, Inject, Param, Redirect, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { pathPrefixOf, SETTINGS } from '@toolgate/server';
import type { FastifyReply } from 'fastify';
import { Public } from '../platform/access/access';
import { notFound } from '../platform/http/not-found';
import type { Settings } from '../platform/settings';
import { readConsoleFiles, type ConsoleFiles } from './console-files';

/** The nonce is for the style elements that the component library writes. It admits no script. */
const contentPolicy = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

/** The console's files hold no data, so anyone may fetch them. */
@ApiExcludeController()
@Controller()
@Public()
export class ConsoleController {
  private files: ConsoleFiles | undefined;

  constructor(@Inject(SETTINGS) private readonly settings: Settings) {}

  /** Without a known prefix the address is relative, and so keeps any that a proxy has stripped. */
  @Get()
  @Redirect()
  home(): { url: string } {
    const prefix = pathPrefixOf(this.settings.TOOLGATE_POLICY_PUBLIC_URL);
    return { url: prefix ? `${prefix}/console/` : 'console/' };
  }

  @Get('console/assets/:name')
  async asset(@Param('name') name: string, @Res() reply: FastifyReply): Promise<void> {
    const asset = (this.files ??= await readConsoleFiles()).assets.get(name);
    if (!asset) throw notFound('file', name);
    await reply.type(asset.type).header('cache-control', 'public, max-age=31536000, immutable').send(asset.bytes);
  }

  /** Every address gets the one page, which picks its view in the browser. It names its files by relative paths. */
  @Get(['console', 'console/*'])
  async page(@Res() reply: FastifyReply): Promise<void> {
    const { page } = (this.files ??= await readConsoleFiles());
    const nonce = randomBytes(16).toString('base64');
    const depth = reply.request.url.replace(/\?.*/, '').split('/').length - 2;
    await reply
      .type('text/html; charset=utf-8')
      .headers({
        'content-security-policy': contentPolicy(nonce),
        'referrer-policy': 'no-referrer',
        'x-frame-options': 'DENY',
      })
      .send(page.replaceAll('CSP_NONCE', nonce).replaceAll('"./assets/', `"${'../'.repeat(depth)}console/assets/`));
  }
}
