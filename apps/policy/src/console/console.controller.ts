import { randomBytes } from 'node:crypto';
import { Controller, Get, Param, Redirect, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Public } from '../platform/access/access';
import { notFound } from '../platform/http/not-found';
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

  @Get()
  @Redirect('/console/')
  home(): void {}

  @Get('console/assets/:name')
  async asset(@Param('name') name: string, @Res() reply: FastifyReply): Promise<void> {
    const asset = (this.files ??= await readConsoleFiles()).assets.get(name);
    if (!asset) throw notFound('file', name);
    await reply.type(asset.type).header('cache-control', 'public, max-age=31536000, immutable').send(asset.bytes);
  }

  /** Every address gets the one page, which picks its view in the browser. */
  @Get(['console', 'console/*'])
  async page(@Res() reply: FastifyReply): Promise<void> {
    const { page } = (this.files ??= await readConsoleFiles());
    const nonce = randomBytes(16).toString('base64');
    await reply
      .type('text/html; charset=utf-8')
      .headers({
        'content-security-policy': contentPolicy(nonce),
        'referrer-policy': 'no-referrer',
        'x-frame-options': 'DENY',
      })
      .send(page.replaceAll('CSP_NONCE', nonce));
  }
}
