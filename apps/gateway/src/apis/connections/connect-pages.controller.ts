import { Controller, Get, Inject, Param, Res } from '@nestjs/common';
import { CONNECT_PATH, ToolgateError, type UserConnectionsPort } from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { BrowserPages } from '../../http/browser/browser-pages';
import { KeylessWork } from '../../http/browser/keyless-work';
import { PublicUrl } from '../../http/browser/public-url';
import { HttpExchange } from '../../http/http-exchange';
import { Open } from '../../http/route-config';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';

/** What a user's browser, and a source's authorization server, reach with no key. */
@Controller(CONNECT_PATH)
export class ConnectPagesController {
  private readonly port: UserConnectionsPort;

  constructor(
    @Inject(POLICY_LINK) link: PolicyLink,
    private readonly pages: BrowserPages,
    private readonly publicUrl: PublicUrl,
    private readonly work: KeylessWork,
  ) {
    this.port = link.ports.userConnections;
  }

  @Get()
  @Open()
  open(@Res() reply: FastifyReply): Promise<void> {
    return this.pages.serve(HttpExchange.of(reply), (visit, { link = '' }) => this.port.open({ visit, link }));
  }

  @Get(':tenant/:label/callback')
  @Open()
  callback(@Param('tenant') tenant: string, @Param('label') label: string, @Res() reply: FastifyReply): Promise<void> {
    return this.pages.serve(HttpExchange.of(reply), (visit, query) =>
      this.port.callback({ visit, tenant, label, query }),
    );
  }

  @Get(':tenant/:label/client.json')
  @Open()
  async clientDocument(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const exchange = HttpExchange.of(reply);
    const gateway_url = this.publicUrl.of(exchange);
    const document = await this.work.run(exchange, () => this.port.clientDocument({ gateway_url, tenant, label }));
    if (!document) throw new ToolgateError('not_found', 'There is such a document only under an https public URL.');
    exchange.sendJson(document);
  }
}
