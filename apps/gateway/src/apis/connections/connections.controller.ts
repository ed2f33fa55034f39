import { Controller, Delete, Get, Inject, Param, Post, Query, Res } from '@nestjs/common';
import {
  connectionQuerySchema,
  invalidField,
  parseInput,
  ToolgateError,
  type ConnectedUser,
  type UserConnectionsPort,
} from '@toolgate/contracts';
import { keyReaches } from '@toolgate/decision';
import { voucherOf, type Policy } from '@toolgate/tool-call';
import type { FastifyReply } from 'fastify';
import { lookupScope } from '../../auth/lookup-scope';
import { Admission } from '../../http/admission';
import { PublicUrl } from '../../http/browser/public-url';
import { HttpExchange } from '../../http/http-exchange';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';
import { confirmInputSchema, linkInputSchema, revokeQuerySchema } from './connection-input';

/** A verified user, or one that the key fixes, reaches only their own connections. Any other key reaches its users'. */
@Controller('v1/connections')
export class ConnectionsController {
  private readonly port: UserConnectionsPort;

  constructor(
    @Inject(POLICY_LINK) link: PolicyLink,
    private readonly admission: Admission,
    private readonly publicUrl: PublicUrl,
  ) {
    this.port = link.ports.userConnections;
  }

  @Get()
  list(@Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.answer(reply, ({ policy }, tenant) => {
      const { user, ...filter } = parseInput(connectionQuerySchema, query);
      return this.port.list({ tenant, owners: ownersOf(policy, user), ...filter });
    });
  }

  @Post()
  link(@Res() reply: FastifyReply): Promise<void> {
    return this.answer(reply, async (exchange, tenant) => {
      const { source: label, user, return_url } = parseInput(linkInputSchema, exchange.readJson());
      const { policy } = exchange;
      if (!keyReaches(policy.key, label) || !policy.snapshot.sources.some((source) => source.label === label)) {
        throw new ToolgateError('not_found', `This key reaches no source '${label}'.`, { param: 'source' });
      }
      const { path, expires_at } = await this.port.link({ tenant, label, owner: ownerOf(policy, user), return_url });
      return { connect_url: this.publicUrl.of(exchange) + path, expires_at };
    });
  }

  @Post('confirm')
  confirm(@Res() reply: FastifyReply): Promise<void> {
    return this.answer(reply, (exchange, tenant) => {
      const { confirmation, user } = parseInput(confirmInputSchema, exchange.readJson());
      return this.port.confirm({ tenant, owner: ownerOf(exchange.policy, user), confirmation });
    });
  }

  @Delete(':id')
  revoke(@Param('id') id: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.answer(reply, async ({ policy }, tenant) => {
      await this.port.revoke({ tenant, owners: ownersOf(policy, parseInput(revokeQuerySchema, query).user), id });
      return { id, deleted: true };
    });
  }

  private answer(
    reply: FastifyReply,
    work: (exchange: HttpExchange, tenant: string) => Promise<object>,
  ): Promise<void> {
    const exchange = HttpExchange.of(reply);
    return this.admission.admit(exchange, async () => {
      exchange.sendJson(await work(exchange, exchange.policy.snapshot.tenant), 200, { 'cache-control': 'no-store' });
    });
  }
}

function ownersOf(policy: Policy, asked: string | undefined): Omit<ConnectedUser, 'user'> & { user?: string } {
  return { voucher: voucherOf(policy), user: lookupScope(policy, () => asked).user };
}

function ownerOf(policy: Policy, asked: string | undefined): ConnectedUser {
  const { voucher, user } = ownersOf(policy, asked);
  if (user === undefined) throw invalidField('user', 'required, since the request has no verified user');
  return { voucher, user };
}
