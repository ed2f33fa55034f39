import { unescape } from 'node:querystring';
import { Controller, Get, Inject, Param, Post, Res } from '@nestjs/common';
import { invalidField, OAUTH_PATHS, type McpSignInPort } from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { BrowserPages } from '../../http/browser/browser-pages';
import { KeylessWork } from '../../http/browser/keyless-work';
import { PublicUrl } from '../../http/browser/public-url';
import { readFields, type Fields } from '../../http/browser/read-fields';
import { HttpExchange } from '../../http/http-exchange';
import { Open } from '../../http/route-config';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';
import { OAuthRoute, sendOAuth } from './oauth-route';

/** The endpoints of a tenant's authorization server. The policy app decides everything. */
@Controller('t/:tenant')
export class AuthorizationController {
  private readonly server: McpSignInPort;

  constructor(
    @Inject(POLICY_LINK) link: PolicyLink,
    private readonly pages: BrowserPages,
    private readonly publicUrl: PublicUrl,
    private readonly work: KeylessWork,
  ) {
    this.server = link.ports.mcpSignIn;
  }

  @Post(OAUTH_PATHS.register)
  @OAuthRoute()
  async register(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    const exchange = HttpExchange.of(reply);
    const metadata = exchange.readText();
    sendOAuth(exchange, await this.work.run(exchange, () => this.server.register({ tenant, metadata })));
  }

  @Get(OAUTH_PATHS.authorize)
  @Open()
  authorize(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    return this.pages.serve(HttpExchange.of(reply), (visit, fields) =>
      this.server.authorize({ visit, tenant, fields }),
    );
  }

  @Post(OAUTH_PATHS.authorize)
  @Open()
  consent(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    return this.pages.serve(HttpExchange.of(reply), (visit, fields) => this.server.consent({ visit, tenant, fields }));
  }

  @Post(OAUTH_PATHS.token)
  @OAuthRoute()
  token(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    return this.answerClient('token', tenant, HttpExchange.of(reply));
  }

  @Post(OAUTH_PATHS.revoke)
  @OAuthRoute()
  revoke(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    return this.answerClient('revoke', tenant, HttpExchange.of(reply));
  }

  private async answerClient(operation: 'token' | 'revoke', tenant: string, exchange: HttpExchange): Promise<void> {
    const request = { gateway_url: this.publicUrl.of(exchange), tenant, fields: withBasicCredentials(exchange) };
    sendOAuth(exchange, await this.work.run(exchange, () => this.server[operation](request)));
  }
}

/** The form, with the client's id and secret if those came in the header. */
function withBasicCredentials(exchange: HttpExchange): Fields {
  const fields = readFields(exchange);
  const encoded = /^basic\s+(\S+)$/i.exec(exchange.header('authorization') ?? '')?.[1];
  if (!encoded) return fields;
  // A secret of Toolgate's has no colon, while an id may be a URL that was not escaped.
  const [, id = '', secret = ''] = /^(.*):(.*)$/.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
  const basic = { client_id: unescape(id), client_secret: unescape(secret) };
  if ((fields.client_id ?? basic.client_id) !== basic.client_id) {
    throw invalidField('client_id', "it differs from the one in 'Authorization'");
  }
  return { ...fields, ...basic };
}
