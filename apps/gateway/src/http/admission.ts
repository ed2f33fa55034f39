import type { Readable } from 'node:stream';
import { Inject, Injectable } from '@nestjs/common';
import type { ToolgateError } from '@toolgate/contracts';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Authenticator } from '../auth/authenticator';
import type { Settings } from '../platform/settings';
import { SETTINGS } from '../platform/tokens';
import { StoreBacklog } from '../policy-link/client/store-backlog';
import { TenantLimits } from '../policy-link/limits/tenant-limits';
import { countChunks } from './count-chunks';
import { clientLeft, HttpExchange } from './http-exchange';
import { OpenRequests } from './open-requests';
import { SignInChallenge } from './sign-in-challenge';
import { StartQueue } from './start-queue';
import { TenantShares } from './tenant-shares';

/** Decides whether a request is served, and when: by its key, its tenant's share of this gateway, and their limits. */
@Injectable()
export class Admission {
  private readonly shares: TenantShares;
  private readonly starts: StartQueue;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly authenticator: Authenticator,
    private readonly requests: OpenRequests,
    private readonly limits: TenantLimits,
    private readonly challenge: SignInChallenge,
    storeBacklog: StoreBacklog,
  ) {
    this.shares = new TenantShares({
      requests: settings.TOOLGATE_MAX_OPEN_REQUESTS,
      bodyBytes: settings.TOOLGATE_MAX_OPEN_BODY_BYTES,
    });
    this.starts = new StartQueue((tenant) => storeBacklog.isLong(tenant));
  }

  /** The steps that every request takes before its route. The key and the share are checked before the body is read. */
  addHooks(fastify: FastifyInstance): void {
    fastify.decorateReply('exchange', null);
    fastify.addHook('onRequest', async (request, reply) => {
      const exchange = HttpExchange.of(reply);
      this.requests.add(exchange);
      const { open, signsIn } = request.routeOptions.config;
      if (open || request.is404) return;
      if (signsIn && this.challenge.prepare(exchange)) return reply;
      exchange.policyIfAny = await this.authenticator.authenticate(exchange);
      this.takeShare(exchange);
    });
    fastify.addHook('preParsing', (_request, reply, body, done) => {
      const counted = this.countBody(reply, body);
      if (counted) counted.then((read) => done(null, read), done);
      else done(null, body);
    });
    fastify.addHook('preHandler', (_request, reply, done) => this.schedule(HttpExchange.of(reply), done));
  }

  /** Does a route's work within its tenant's limits. The work keeps its share even if the client leaves. */
  async admit(exchange: HttpExchange, work: () => Promise<void>): Promise<void> {
    const { share } = exchange;
    share?.hold();
    this.requests.workStarted();
    try {
      await this.limits.within(exchange.policy, work);
    } finally {
      share?.release();
      this.requests.workEnded();
    }
  }

  /** Takes a place, and room for the declared body, from the tenant's share of this gateway. */
  private takeShare(exchange: HttpExchange): void {
    if (exchange.closed) throw clientLeft();
    exchange.share = this.shares.take(exchange.policy.snapshot.tenant);
    const declared = Number(exchange.header('content-length') ?? 0);
    // A larger body is left to get its 413, since a 429 would invite a retry that cannot succeed.
    if (declared <= this.settings.TOOLGATE_MAX_BODY_BYTES) exchange.share.addBytes(declared);
  }

  /** A body whose length was not declared is counted as it arrives. */
  private countBody(reply: FastifyReply, body: Readable): Promise<Readable> | undefined {
    const { share } = HttpExchange.of(reply);
    if (!share || reply.request.headers['transfer-encoding'] === undefined) return undefined;
    return countChunks(body, share, this.settings.TOOLGATE_MAX_BODY_BYTES);
  }

  /** Calls `start` when it is the turn of a request whose body has been read; with an error if its client has left. */
  private schedule(exchange: HttpExchange, start: (error?: ToolgateError) => void): void {
    if (!exchange.policyIfAny) return start();
    this.starts.enter(exchange.policy.snapshot.tenant, () => start(exchange.closed ? clientLeft() : undefined));
  }
}
