import { Controller, Get, Post, Query, Req, Res, UseFilters } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { signInStatusSchema, ToolgateError, type SignInStatus } from '@toolgate/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Public } from '../../platform/access/access';
import { BrowserCookies, SESSION_COOKIE } from '../../platform/access/browser-cookies';
import { Memberships } from '../../platform/access/memberships';
import { Returns } from '../../platform/http/returns';
import { MemberSessions } from './member-sessions';
import { RefusalPageFilter } from './refusal-page.filter';
import { SignInAttempts } from './sign-in-attempts';
import { CALLBACK_PATH } from './sign-in-config';
import { SignInFlow } from './sign-in-flow';
import { SignInStore } from './sign-in-store';

/** A provider's dashboard adds parameters of its own. */
const loginQuerySchema = z.object({
  return_to: z
    .string()
    .max(1000)
    .regex(/^\/console(\/[\x21-\x7e]*)?$/, 'must be a path under /console')
    .default('/console/'),
  prompt: z.enum(['login', 'select_account']).optional(),
});

/** What a browser can reach before it has a member. */
@ApiTags('sign-in')
@Controller('auth/v1')
@Public()
@UseFilters(RefusalPageFilter)
export class AuthController {
  constructor(
    private readonly flow: SignInFlow,
    private readonly attempts: SignInAttempts,
    private readonly store: SignInStore,
    private readonly sessions: MemberSessions,
    private readonly memberships: Memberships,
    private readonly cookies: BrowserCookies,
  ) {}

  @Get('status')
  @Returns(signInStatusSchema, 'Whether single sign-on is set up, and whether this browser is signed in')
  async status(@Req() request: FastifyRequest): Promise<SignInStatus> {
    const cookie = this.cookies.session(request);
    return {
      login_url: (await this.store.find()) && `${this.cookies.baseUrl(request)}/auth/v1/login`,
      redirect_uri: this.cookies.baseUrl(request) + CALLBACK_PATH,
      signed_in: cookie !== undefined && (await this.memberships.withCookie(cookie)) !== null,
    };
  }

  @Get('login')
  @Returns(null, 'Send the browser to the identity provider', 302)
  async login(
    @Query({ schema: loginQuerySchema }) { return_to: returnTo, prompt }: z.infer<typeof loginQuerySchema>,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    const redirectUri = this.cookies.baseUrl(request) + CALLBACK_PATH;
    const { url, attempt } = await this.flow.begin({ redirectUri, returnTo, prompt });
    this.attempts.keep(request, reply, attempt);
    reply.header('location', url);
  }

  @Get('callback')
  @Returns(null, 'Where the browser returns from the identity provider, and gets its cookie', 303)
  async callback(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    const query = new URLSearchParams(request.url.replace(/^[^?]*/, ''));
    const attempt = this.attempts.take(request, reply, query.get('state') ?? '');
    if (!attempt) {
      const message = 'This sign-in was begun in another browser, at another address, or over ten minutes ago.';
      throw new ToolgateError('invalid_request', `${message} Begin it again.`, { param: 'state' });
    }
    const { cookie, seconds } = await this.flow.finish(attempt, query);
    this.cookies.set(reply, SESSION_COOKIE, cookie, seconds);
    reply.header('location', this.cookies.pathPrefix + attempt.returnTo);
  }

  @Post('logout')
  @Returns(null, "End this browser's session")
  async logout(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    const cookie = this.cookies.session(request);
    if (cookie === undefined) return;
    await this.sessions.signOut(cookie);
    this.cookies.clear(reply, SESSION_COOKIE);
  }
}
