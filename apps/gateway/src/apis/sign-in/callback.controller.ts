import { Controller, Get, Inject, Res } from '@nestjs/common';
import { SIGN_IN_CALLBACK_PATH, ToolgateError } from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { BrowserPages } from '../../http/browser/browser-pages';
import { HttpExchange } from '../../http/http-exchange';
import { Open } from '../../http/route-config';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';

@Controller(SIGN_IN_CALLBACK_PATH)
export class CallbackController {
  constructor(
    @Inject(POLICY_LINK) private readonly link: PolicyLink,
    private readonly pages: BrowserPages,
  ) {}

  @Get()
  @Open()
  callback(@Res() reply: FastifyReply): Promise<void> {
    return this.pages.serve(HttpExchange.of(reply), (visit, query, cookies) => {
      const sealed = cookies.takePending(query.state ?? '');
      if (sealed) return this.link.ports.userSignIn.callback({ visit, query, sealed });
      throw new ToolgateError('invalid_request', 'This sign-in is over, or began in another browser. Start again.');
    });
  }
}
